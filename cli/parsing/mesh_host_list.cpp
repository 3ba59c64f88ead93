#include "cli/parsing/mesh_launch.hpp"
#include "cli/parsing/values.hpp"
#include "probes/peer/limits.hpp"

namespace rdmadoctor {
namespace {

void require_in_host_list(bool holds, const char* otherwise) {
  if (!holds) {
    throw BadValue(fmt::format("it is not a list of hosts: {}", otherwise));
  }
}

// "01-03,7": the first number of a range sets the width of all of it.
Strings numbers_in_ranges(std::string_view ranges) {
  Strings numbers;
  for (const std::string_view range : split(ranges, ",")) {
    const auto dash = range.find('-');
    const auto start = range.substr(0, dash);
    const auto first = parse_integer<std::uint32_t>(start);
    const auto last = parse_integer<std::uint32_t>(range.substr(dash + 1));
    require_in_host_list(first && last && first <= last && start.size() <= 10,
                         "a range must be like 01-16");
    require_in_host_list(numbers.size() + (*last - *first) < limits::ranks, "it has too many");
    for (std::uint64_t number = *first; number <= *last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, start.size()));
    }
  }
  require_in_host_list(!numbers.empty(), "brackets are empty");
  return numbers;
}

Strings with_each_ending(const Strings& stems, const Strings& endings) {
  require_in_host_list(stems.size() * endings.size() <= limits::ranks, "it has too many");
  Strings names;
  for (const auto& stem : stems) {
    for (const auto& ending : endings) {
      require_in_host_list(stem.size() + ending.size() <= 253, "a name is too long");
      names.push_back(stem + ending);
    }
  }
  return names;
}

// Removes the text up to the next comma outside brackets, and returns the names that it stands for.
Strings take_host_pattern(std::string_view& text) {
  Strings names{""};
  while (!text.empty() && text[0] != ',') {
    const bool bracket = text[0] == '[';
    const auto end = text.find_first_of(bracket ? "]" : "[],");
    require_in_host_list(end != 0 && !(bracket && end == std::string_view::npos),
                         "its brackets do not match");
    names = with_each_ending(names, bracket ? numbers_in_ranges(text.substr(1, end - 1))
                                            : Strings{std::string(text.substr(0, end))});
    text.remove_prefix(std::min(bracket ? end + 1 : end, text.size()));
  }
  require_in_host_list(!names[0].empty(), "a name is empty");
  return names;
}

}  // namespace

Strings expand_host_list(std::string_view text) {
  Strings hosts = take_host_pattern(text);
  while (!text.empty()) {
    text.remove_prefix(1);
    append(hosts, take_host_pattern(text));
    require_in_host_list(hosts.size() <= limits::ranks, "it has too many");
  }
  return hosts;
}

}  // namespace rdmadoctor
