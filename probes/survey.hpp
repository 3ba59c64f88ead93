#pragma once

#include "probes/facts/options.hpp"
#include "probes/host/host_survey.hpp"
#include "probes/system/deadline.hpp"

namespace rdmadoctor {

// Gathers the facts of this machine. Everything that can block runs in workers, and a hang or crash
// is recorded in Machine::incidents.
Machine survey_machine(const Options& options, SurveyScope scope, Deadline deadline);

// Marks the devices that the kernel no longer lists, to tell a removal from a fault.
void note_vanished_devices(Machine& machine, Deadline deadline);

// Adds the memory and CPU limits of our cgroup, which only a failure makes worth reading.
void note_cgroup_ceilings(Machine& machine);

}  // namespace rdmadoctor
