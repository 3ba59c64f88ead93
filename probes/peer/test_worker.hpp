#pragma once

#include "probes/facts/machine.hpp"
#include "probes/system/channel.hpp"
#include "probes/traffic/layout.hpp"

namespace rdmadoctor {

// The body of a worker that takes one end of peer tests. It is given each as a `test` message whose
// `plan.local` is its own end, talks to the other end through its parent, and finishes each test
// with its `outcome`.
void run_test_worker(Channel& parent, const Machine& machine, Role role);

}  // namespace rdmadoctor
