#include "cli/commands.hpp"
#include "probes/survey.hpp"
#include "report/judge.hpp"

namespace rdmadoctor {

Report run_inspection(const Invocation& invocation) {
  const Options& options = invocation.options;
  const SurveyScope scope{.verbs = options.command != Command::link,
                          .all_gids = options.command == Command::gids,
                          .counters = options.command == Command::link,
                          .softroce = options.command == Command::rxe};
  return judge({.machine = survey_machine(options, scope, invocation.deadline)}, options);
}

}  // namespace rdmadoctor
