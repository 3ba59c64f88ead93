#include "report/saved/saved.hpp"

#include "probes/base/json.hpp"
#include "report/engine/report.hpp"
#include "report/logs/text_decoder.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t deepest_saved_report = 32;
constexpr std::size_t most_saved_devices = 32768;  // Linux has device files for 8,192

// Strips what may be around the JSON: a Markdown fence, lines of stderr, or a DOS end-of-file mark.
std::string_view document_within(std::string_view text) {
  text = trim(text.substr(0, text.find_last_not_of("\x1a` \t\r\n") + 1));
  if (!text.starts_with('{')) {
    const auto start = text.find("\n{");
    if (start == std::string_view::npos) {
      throw MalformedJson(text.empty() ? "it is empty"
                                       : "it holds no JSON; save a report with --json");
    }
    text.remove_prefix(start + 1);
  }
  // An indented report ends at the last brace in column 0, and a compact one with its line.
  const bool indented = text.starts_with("{\n") || text.starts_with("{\r\n");
  const auto end = indented ? text.rfind("\n}") : text.find("}\n");
  const bool is_whole = end != std::string_view::npos && (indented || text.find('\n') == end + 1);
  return is_whole ? text.substr(0, end + 2) : text;
}

void refuse_newer(const char* what, int version, int known, const std::string& release) {
  if (version > known) {
    throw MalformedJson(fmt::format(
        "it has {} {}, from rdmadoctor {}, and this release reads up to {}: upgrade to read it",
        what, version, release, known));
  }
}

template <class T>
T member_of(const Json& document, const char* name) {
  try {
    return from_json<T>(document.at(name));
  } catch (const MalformedJson& error) {
    throw MalformedJson(fmt::format("{}: {}", name, error.what()));
  }
}

SavedReport saved_report_from(const Json& document) {
  const auto number = [](const Json& object, const char* name) {
    return object.contains(name) ? member_of<int>(object, name) : 0;
  };
  const auto release =
      document.contains("tool_version") ? member_of<std::string>(document, "tool_version") : "";
  if (number(document, "schema_version") < 1) {
    throw MalformedJson("it has no schema_version, so it is not an rdmadoctor report");
  }
  refuse_newer("schema version", number(document, "schema_version"), schema_version, release);
  if (!document.contains("facts") || !document.contains("options") || document["facts"].empty()) {
    throw MalformedJson(
        "it holds no facts, as after an error, `explain` or `diff`, or when they were cut out");
  }
  refuse_newer("facts of version", number(document["facts"], "version"), facts_version, release);
  SavedReport saved{release, member_of<Options>(document, "options"),
                    member_of<Facts>(document, "facts")};
  if (saved.facts.machine.devices.size() > most_saved_devices) {
    throw MalformedJson(fmt::format("it has more than {} devices", most_saved_devices));
  }
  return saved;
}

}  // namespace

tl::expected<SavedReport, std::string> read_saved_report(std::string_view bytes) {
  if (bytes.size() > largest_saved_report) {
    return tl::make_unexpected(
        fmt::format("it is larger than {} MiB", largest_saved_report >> 20U));
  }
  if (bytes.starts_with("\x1f\x8b")) {
    return tl::make_unexpected("it is compressed: pipe it through zcat, and give - as the file");
  }
  try {
    auto text = decode_text(bytes);
    std::erase(text, '\0');  // what is left of UTF-16 that has no byte order mark
    return saved_report_from(parse_bounded(document_within(text), deepest_saved_report));
  } catch (const MalformedJson& error) {
    return tl::make_unexpected(error.what());
  }
}

}  // namespace rdmadoctor
