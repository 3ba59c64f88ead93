#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "probes/survey.hpp"
#include "probes/traffic/loopback.hpp"
#include "report/commands/judge.hpp"
#include "report/plan/loopback_plan.hpp"

namespace rdmadoctor {

Facts survey_and_test(const Options& options, Deadline deadline) {
  Facts facts{.machine = survey_machine(options, {}, deadline)};
  ProgressLine progress;
  facts.tests = run_loopback_tests(
      facts.machine, plan_loopback(facts.machine, options), deadline, [&](const TestPlan& plan) {
        progress.show(fmt::format("{}: {}", plan.local.subject(), test_name(plan.spec)));
      });
  if (!std::ranges::all_of(facts.tests, &TestRecord::passed)) {
    note_vanished_devices(facts.machine, deadline);
  }
  return facts;
}

Report run_check(const Invocation& invocation) {
  return judge(survey_and_test(invocation.options, invocation.deadline), invocation.options);
}

}  // namespace rdmadoctor
