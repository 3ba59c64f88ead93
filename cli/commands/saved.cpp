#include "report/saved/saved.hpp"

#include "cli/commands/commands.hpp"
#include "cli/parsing/values.hpp"
#include "probes/system/input.hpp"
#include "report/commands/diff.hpp"
#include "report/commands/judge.hpp"
#include "report/saved/redact.hpp"

namespace rdmadoctor {
namespace {

template <class T>
T unless_unreadable(const std::string& path, tl::expected<T, std::string> result) {
  if (!result) {
    throw BadInput(fmt::format("{}: {}", path == "-" ? "standard input" : path, result.error()));
  }
  return std::move(*result);
}

SavedReport load_report(const std::string& path, Deadline deadline) {
  std::string bytes;
  read_named_input(path, deadline, [&](std::string_view piece) {
    bytes += piece;
    return bytes.size() <= largest_saved_report;
  });
  return unless_unreadable(path, read_saved_report(bytes));
}

const char* const redaction_note =
    "Host names, addresses and GUIDs were replaced, in the commands too.";

}  // namespace

void read_named_input(const std::string& path, Deadline deadline,
                      const std::function<bool(std::string_view)>& take) {
  const auto read = read_input(path, deadline, take);
  if (!read && read.error().error != ETIMEDOUT) {
    throw BadInput(describe(read.error()));
  }
  require(read);
}

Report run_saved(const Invocation& invocation) {
  const std::string& path = invocation.from;
  SavedReport saved = load_report(path, invocation.deadline);
  const Options options = unless_unreadable(
      path, options_for_rejudging(saved, invocation.options, invocation.command_given));
  Report report = unless_unreadable(path, judge_saved(std::move(saved.facts), options));
  report.notes.push_back(
      fmt::format("This is a report that rdmadoctor {} saved, judged again.", saved.tool_version));
  return report;
}

Report run_diff(const Invocation& invocation) {
  Aliases aliases;
  std::vector<NamedReport> sides;
  for (const auto& path : invocation.compared) {
    SavedReport saved = load_report(path, invocation.deadline);
    if (saved.facts.mesh) {
      throw BadInput(path + ": it is a report of `mesh`, and diff compares two machines");
    }
    if (invocation.redact) {
      redact(saved.facts, saved.options, aliases);
    }
    sides.push_back(
        {path, unless_unreadable(path, judge_saved(std::move(saved.facts), saved.options))});
  }
  for (auto& side : sides) {
    side.file = invocation.redact ? aliases.text(side.file) : side.file;
  }
  Report report = compare(sides.at(0), sides.at(1), invocation.options);
  if (invocation.redact) {
    report.notes.emplace_back(redaction_note);
  }
  return report;
}

Report redacted(Report report) {
  if (report.silent || report.comparison) {
    return report;
  }
  Aliases aliases;
  Facts facts = report.facts.value_or(Facts{});
  redact(facts, report.options, aliases);
  if (report.facts) {
    report = judge(std::move(facts), Options(report.options));
    report.notes.emplace_back(redaction_note);
  } else if (report.error) {
    report.error->message = aliases.text(report.error->message);
  }
  return report;
}

}  // namespace rdmadoctor
