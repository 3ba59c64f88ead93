#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "probes/targets/survey.hpp"
#include "probes/traffic/loopback.hpp"

namespace rdmadoctor {

Facts inspect(const Invocation& invocation, SurveyScope scope) {
  const auto unless_refused = [](Result<Machine> machine) {
    return machine ? std::move(*machine) : throw BadInput(describe(machine.error()));
  };
  if (!invocation.root.empty()) {
    return {.machine = unless_refused(survey_snapshot(invocation.root, invocation.deadline))};
  }
  Machine machine = survey_machine(invocation.options, scope, invocation.deadline);
  if (!invocation.pid) {
    return {.machine = std::move(machine)};
  }
  return {.machine = unless_refused(survey_process(*invocation.pid, machine, invocation.options,
                                                   scope, invocation.deadline)),
          .outside = std::move(machine)};
}

Facts inspect_and_test(const Options& options, LoopbackGoal goal, Deadline deadline) {
  Facts facts{.machine = survey_machine(options, {}, deadline)};
  const auto plans = plan_loopback(assess({facts.machine, options}), goal);
  ProgressLine progress;
  facts.tests = run_loopback_tests(facts.machine, plans, deadline, [&](const TestPlan& plan) {
    progress.show(fmt::format("{}: {}", plan.local.subject(), test_name(plan.spec)));
  });
  if (!std::ranges::all_of(facts.tests, &TestRecord::passed)) {
    note_vanished_devices(facts.machine, deadline);
  }
  return facts;
}

}  // namespace rdmadoctor
