#include "report/commands/judge.hpp"

#include "report/commands/conclusion.hpp"
#include "report/commands/mesh.hpp"
#include "report/commands/question.hpp"
#include "report/engine/severity.hpp"
#include "report/rules/rules.hpp"
#include "report/rules/softroce/softroce.hpp"

namespace rdmadoctor {
namespace {

void examine(Examination& exam, const Facts& facts) {
  const Command command = exam.options.command;
  for (const auto& record : facts.tests) {
    note_test_end(exam, record.plan.spec, record.plan.local, record.local);
  }
  if (facts.lookup && facts.lookup->incident) {
    exam.incidents.push_back(*facts.lookup->incident);
  }
  examine_machine(exam);
  if (!facts.machine.surveyed) {
    return;
  }
  if (command == Command::check || command == Command::loopback || !facts.tests.empty()) {
    examine_loopback(exam, facts.tests);
  }
  if (command == Command::check || command == Command::loopback) {
    examine_expectations(exam, facts.tests);
  }
  if (facts.outside) {
    contrast_with_host(exam, *facts.outside);
  }
  examine_port_expectations(exam);
  if (facts.lookup) {
    examine_lookup(exam, *facts.lookup);
  }
  if (facts.rxe) {
    examine_rxe_change(exam, *facts.rxe);
  }
}

// A layer's status is that of its worst finding, if it has one.
std::vector<Check> checks_for(const Examination& exam, const Question& question,
                              const std::vector<Finding>& findings) {
  std::vector<Check> checks;
  for (std::size_t number = 0; number < enum_names(Layer{}).size(); ++number) {
    const auto layer = static_cast<Layer>(number);
    const Finding* worst = find_where(findings, [&](const Finding& it) {
      return !it.ignored && it.severity != Severity::info && catalogue_entry(it.id).layer == layer;
    });
    if (worst != nullptr) {
      checks.push_back({std::string(name_of(layer)),
                        worst->severity == Severity::fail ? CheckStatus::fail : CheckStatus::warn,
                        worst->summary});
    } else if (const auto check = exam.check_of(layer); check && contains(question.layers, layer)) {
      checks.push_back(*check);
    }
  }
  return checks;
}

}  // namespace

Report judge(Facts facts, const Options& options) {
  if (facts.mesh) {
    return judge_mesh(std::move(facts), options);
  }
  if (facts.peer) {
    return judge_peer(std::move(facts), options);
  }
  Report report{.options = options};
  Examination exam(facts.machine, options);
  examine(exam, facts);
  const Question question = question_of(options, facts);
  report.findings = weigh(exam, question.bears_on);
  for (auto& finding : report.findings) {
    finding.severity = std::min(finding.severity, question.worst_severity(finding));
  }
  sort_findings(report.findings);
  report.checks = checks_for(exam, question, report.findings);
  report.devices = make_inventory(exam);
  for (const auto& record : facts.tests) {
    report.tests.push_back(summarise(record, facts.machine));
  }
  conclude(exam, facts, report);
  report.facts = std::move(facts);
  return report;
}

}  // namespace rdmadoctor
