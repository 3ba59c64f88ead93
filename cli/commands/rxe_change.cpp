#include "cli/commands/commands.hpp"
#include "probes/host/rxe_control.hpp"
#include "probes/survey.hpp"
#include "report/commands/judge.hpp"
#include "report/plan/rxe_plan.hpp"

namespace rdmadoctor {
namespace {

bool perform_steps(RxeChange& change, Deadline deadline) {
  for (auto& step : change.steps) {
    step.tried = true;
    step.failure = perform(step.action, change, deadline);
    if (step.failure) {
      return false;
    }
  }
  return true;
}

// Not bound by --timeout, which may be why it is needed.
void undo(RxeChange& change) {
  for (auto step : plan_undo(change)) {
    step.tried = true;
    step.failure = perform(step.action, change, Deadline::never());
    change.steps.push_back(step);
  }
}

Report set_up(Facts facts, RxeChange& change, const Invocation& invocation) {
  Options options = invocation.options;
  if (perform_steps(change, invocation.deadline)) {
    options.devices = {change.name};
    options.no_traffic = options.dry_run;
    facts = survey_and_test(options, invocation.deadline);
  } else {
    facts.machine =
        survey_machine(options, {.verbs = false, .softroce = true}, invocation.deadline);
  }
  facts.rxe = change;
  Report report = judge(facts, options);
  // --ignore can hide a failure, but it cannot prove a link.
  if (report.status() < Status::fail && std::ranges::any_of(facts.tests, &TestRecord::passed)) {
    return report;
  }
  undo(change);
  facts.rxe = change;
  return judge(std::move(facts), options);
}

}  // namespace

Report run_rxe_change(const Invocation& invocation) {
  const Options& options = invocation.options;
  const bool setting_up = options.command == Command::rxe_setup;
  Facts facts{.machine = survey_machine(
                  options, {.verbs = setting_up, .holders = !setting_up, .softroce = true},
                  invocation.deadline)};
  RxeChange change = plan_rxe_change(facts.machine, options);
  facts.rxe = change;
  if (!change.steps.empty()) {
    if (Report forecast = judge(facts, options);
        options.dry_run || forecast.status() >= Status::fail) {
      return forecast;
    }
  }
  if (!setting_up) {
    perform_steps(*facts.rxe, invocation.deadline);
    Report report = judge(facts, options);
    if (report.status() < Status::fail) {
      std::erase_if(facts.machine.devices,
                    [&](const Device& it) { return it.name == change.name; });
      report = judge(std::move(facts), options);
    }
    return report;
  }
  try {
    return set_up(std::move(facts), change, invocation);
  } catch (...) {
    undo(change);
    throw;
  }
}

}  // namespace rdmadoctor
