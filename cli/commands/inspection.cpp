#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "cli/parsing/values.hpp"
#include "probes/link_watch.hpp"
#include "probes/survey.hpp"
#include "probes/targets/survey.hpp"
#include "report/commands/judge.hpp"

namespace rdmadoctor {
namespace {

Machine unless_refused(Result<Machine> machine) {
  if (!machine) {
    throw BadInput(describe(machine.error()));
  }
  return std::move(*machine);
}

Machine watch_with_progress(const Invocation& invocation) {
  ProgressLine progress;
  return watch_links(invocation.options, invocation.deadline, [&](double seconds) {
    progress.show(fmt::format("watching: {:.0f} of {:g} s; Ctrl-C reports now", seconds,
                              invocation.options.watch_s.value_or(0)));
  });
}

Facts look(const Invocation& invocation) {
  const Options& options = invocation.options;
  if (!invocation.root.empty()) {
    return {.machine = unless_refused(survey_snapshot(invocation.root, invocation.deadline))};
  }
  if (options.watch_s) {
    return {.machine = watch_with_progress(invocation)};
  }
  const SurveyScope scope{.verbs = options.command != Command::link,
                          .all_gids = options.command == Command::gids,
                          .counters = options.command == Command::link,
                          .holders = options.command == Command::link,
                          .softroce = options.command == Command::rxe};
  Machine machine = survey_machine(options, scope, invocation.deadline);
  if (!invocation.pid) {
    return {.machine = std::move(machine)};
  }
  return {.machine = unless_refused(
              survey_process(*invocation.pid, machine, options, scope, invocation.deadline)),
          .outside = std::move(machine)};
}

}  // namespace

Report run_inspection(const Invocation& invocation) {
  return judge(look(invocation), invocation.options);
}

}  // namespace rdmadoctor
