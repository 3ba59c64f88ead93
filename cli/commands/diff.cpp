#include "report/commands/diff.hpp"

#include "cli/commands/commands.hpp"
#include "cli/commands/saved.hpp"
#include "report/saved/redact.hpp"

namespace rdmadoctor {
namespace {

CommandResult run_diff(const Invocation& invocation) {
  refuse_if(invocation.arguments == Strings{"-", "-"},
            "only one report can come from standard input");
  Aliases aliases;  // shared, so that a name or address has the same alias in both reports
  std::vector<NamedReport> sides;
  for (const auto& path : invocation.arguments) {
    SavedReport saved = load_report(path, read_report_file(path, invocation.deadline));
    if (saved.facts.mesh) {
      throw BadInput(path + ": it is a report of `mesh`, and diff compares two machines");
    }
    if (invocation.redact) {
      redact(saved.facts, saved.options, aliases);
    }
    sides.push_back({path, judge_file(path, std::move(saved), false)});
  }
  for (auto& side : sides) {
    side.file = invocation.redact ? aliases.text(side.file) : side.file;
  }
  Report report = compare(sides.at(0), sides.at(1), invocation.options);
  if (invocation.redact) {
    report.notes.emplace_back(redaction_note);
  }
  return {std::move(report)};
}

}  // namespace

CommandSpec diff_command() {
  return CommandSpec(
      diff_report, "What differs between a machine where RDMA works and one where it does not?",
      {"host.json container.json"}, {"A.json B.json", 2, 2}, {option::redact()}, run_diff);
}

}  // namespace rdmadoctor
