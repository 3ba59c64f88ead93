#include "probes/host/mounts.hpp"

namespace rdmadoctor {
namespace {

// mountinfo writes a space as \040.
std::string unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto code = text.size() >= 4 && text[0] == '\\'
                          ? parse_integer<unsigned char>(text.substr(1, 3), 8)
                          : std::nullopt;
    plain += code ? static_cast<char>(*code) : text[0];
    text.remove_prefix(code ? 4 : 1);
  }
  return plain;
}

}  // namespace

Mounts read_mounts(const FileTree& files, const std::string& process) {
  Mounts mounts;
  for (const auto& line : files.lines(process + "/mountinfo")) {
    const auto words = split(line, " ");
    const auto dash = std::ranges::find(words, "-");
    if (dash - words.begin() >= 6 && words.end() - dash >= 3) {
      mounts.push_back({unescape(words[3]), unescape(words[4]), split(words[5], ","), dash[1],
                        split(words.back(), ",")});
    }
  }
  return mounts;
}

// A later mount covers whatever was at or below its point, so the last match wins; but the root
// is often listed after mounts that were moved onto it.
const Mount* mount_holding(const Mounts& mounts, std::string_view path) {
  const Mount* holder = nullptr;
  for (const auto& mount : mounts) {
    if (is_within(path, mount.point) && (holder == nullptr || mount.point != "/")) {
      holder = &mount;
    }
  }
  return holder;
}

}  // namespace rdmadoctor
