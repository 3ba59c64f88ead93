#pragma once

#include "probes/facts/machine.hpp"
#include "probes/system/channel.hpp"
#include "probes/traffic/layout.hpp"

namespace rdmadoctor {

// The main function of a worker that runs one end of peer tests. Each test arrives as a `test`
// message whose `plan.local` is this end, and is answered with an `outcome`. Messages to and from
// the other end pass through the parent.
void run_test_worker(Channel& parent, const Machine& machine, Role role);

}  // namespace rdmadoctor
