#include "cli/commands/commands.hpp"
#include "probes/survey.hpp"
#include "probes/verbs/address_lookup.hpp"
#include "report/commands/judge.hpp"

namespace rdmadoctor {

Report run_addrinfo(const Invocation& invocation) {
  const Options& options = invocation.options;
  Facts facts{.machine = survey_machine(options, {}, invocation.deadline)};
  // Where listing the devices hung or crashed, librdmacm would only do so again.
  facts.lookup = look_up_address(options.endpoint.value(), facts.machine.user_space.has_value(),
                                 invocation.deadline);
  return judge(std::move(facts), options);
}

}  // namespace rdmadoctor
