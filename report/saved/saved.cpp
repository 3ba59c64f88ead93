#include "report/saved/saved.hpp"

#include "probes/base/json.hpp"
#include "report/commands/judge.hpp"
#include "report/logs/text_decoder.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t deepest_saved_report = 32;

// Without what came along with it: a Markdown fence, lines of stderr, or a DOS end-of-file mark.
std::string_view document_within(std::string_view text) {
  text = trim(text.substr(0, text.find_last_not_of(std::string_view("\0\x1a` \t\r\n", 7)) + 1));
  if (!text.starts_with('{')) {
    const auto start = text.find("\n{");
    if (start == std::string_view::npos) {
      throw MalformedJson(text.empty() ? "it is empty"
                                       : "it holds no JSON; save a report with --json");
    }
    text.remove_prefix(start + 1);
  }
  const auto end = text.rfind("\n}");
  const bool indented = text.starts_with("{\n ") || text.starts_with("{\r\n ");
  return indented && end != std::string_view::npos ? text.substr(0, end + 2) : text;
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
    throw MalformedJson("it has no schema_version, so it is no rdmadoctor report");
  }
  refuse_newer("schema version", number(document, "schema_version"), schema_version, release);
  if (!document.contains("facts") || !document.contains("options") || document["facts"].empty()) {
    throw MalformedJson(
        "it holds no facts, as after an error, `explain` or `diff`, or when they were cut out");
  }
  refuse_newer("facts of version", number(document["facts"], "version"), facts_version, release);
  return {release, member_of<Options>(document, "options"), member_of<Facts>(document, "facts")};
}

bool only_looks(Command command) {
  return contains(
      std::array{Command::devices, Command::container, Command::link, Command::gids, Command::rxe},
      command);
}

template <class T>
void override_with(std::optional<T>& saved, const std::optional<T>& given) {
  saved = given ? given : saved;
}

}  // namespace

tl::expected<SavedReport, std::string> read_saved_report(std::string_view bytes) {
  if (bytes.size() > largest_saved_report) {
    return tl::make_unexpected(
        fmt::format("it is larger than {} MiB", largest_saved_report >> 20U));
  }
  try {
    return saved_report_from(
        parse_bounded(document_within(decode_text(bytes)), deepest_saved_report));
  } catch (const MalformedJson& error) {
    return tl::make_unexpected(error.what());
  }
}

tl::expected<Options, std::string> options_for_rejudging(const SavedReport& saved,
                                                         const Options& given, bool command_given) {
  Options options = saved.options;
  // `check`, as the default, asks a report's own question.
  const bool keeps_question =
      !command_given || given.command == options.command || given.command == Command::check;
  if (!keeps_question) {
    const bool of_one_machine = !saved.facts.peer && !saved.facts.mesh;
    const bool needs_verbs =
        given.command != Command::link && saved.facts.machine.view() != View::copy;
    if (!of_one_machine || !only_looks(given.command) ||
        (needs_verbs && options.command == Command::link)) {
      return tl::make_unexpected(fmt::format("it is a report of `{}`, and cannot answer `{}`",
                                             name_of(options.command), name_of(given.command)));
    }
    options = {.command = given.command,
               .devices = options.devices,
               .ignore = options.ignore,
               .timeout_s = options.timeout_s,
               .no_traffic = options.no_traffic};
    if (given.command == Command::link) {
      options.expect_ports = saved.options.expect_ports;
      options.expect_rate_gbit = saved.options.expect_rate_gbit;
    }
  }
  options.devices = given.devices.empty() ? options.devices : given.devices;
  append(options.ignore, given.ignore);
  options.strict |= given.strict;
  override_with(options.min_bandwidth_gbit, given.min_bandwidth_gbit);
  override_with(options.max_latency_us, given.max_latency_us);
  override_with(options.expect_ports, given.expect_ports);
  override_with(options.expect_rate_gbit, given.expect_rate_gbit);
  if ((options.expect_ports || options.expect_rate_gbit) && options.command != Command::check &&
      options.command != Command::link) {
    return tl::make_unexpected(fmt::format("--expect-ports and --expect-rate do not apply to `{}`",
                                           name_of(options.command)));
  }
  return options;
}

tl::expected<Report, std::string> judge_saved(Facts facts, const Options& options) {
  try {
    return judge(std::move(facts), options);
  } catch (const std::exception& error) {
    return tl::make_unexpected(fmt::format("its facts contradict each other ({})", error.what()));
  }
}

}  // namespace rdmadoctor
