#include "probes/facts/options.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace rdmadoctor {
namespace {

bool glob_matches(const std::string& glob, const std::string& text) {
  return glob == text || fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

bool any_matches(const std::vector<std::string>& patterns, const std::string& device,
                 std::optional<int> port) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return pattern_matches(pattern, device, port);
         });
}

}  // namespace

bool pattern_matches(const std::string& pattern, const std::string& device,
                     std::optional<int> port) {
  const auto slash = pattern.find('/');
  return glob_matches(pattern.substr(0, slash), device) &&
         (slash == std::string::npos || !port ||
          glob_matches(pattern.substr(slash + 1), std::to_string(*port)));
}

bool Options::selects(const Device& device) const {
  return any_matches(devices, device.name, std::nullopt);
}

bool Options::selects(const Device& device, const Port& port) const {
  return selects(device) && any_matches(devices, device.name, port.number);
}

}  // namespace rdmadoctor
