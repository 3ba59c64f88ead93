#include "cli/commands/commands.hpp"
#include "probes/verbs/address_lookup.hpp"

namespace rdmadoctor {
namespace {

CommandResult run_addrinfo(const Invocation& it) {
  Facts facts = inspect(it, {});
  // If listing the devices hung or crashed, librdmacm would do so too, so it is not called.
  facts.lookup = look_up_address(it.options.endpoint.value(), facts.machine.user_space.has_value(),
                                 it.deadline);
  return answer(std::move(facts), it);
}

}  // namespace

CommandSpec addrinfo_command() {
  return CommandSpec(addrinfo_report,
                     "What does rdma_getaddrinfo return, and does it resolve to a device?",
                     {"192.0.2.2:7471", "'[fd00::2]:7471'"}, option::endpoint(),
                     {option::device(), option::from_and_redact()}, run_addrinfo);
}

}  // namespace rdmadoctor
