#pragma once

#include <functional>

#include "probes/facts/machine.hpp"
#include "probes/facts/options.hpp"
#include "probes/system/deadline.hpp"

namespace rdmadoctor {

// Samples the selected ports for options.watch_s, or until an interrupt or the deadline. Returns a
// survey taken afterwards, with Port::watch set.
Machine watch_links(const Options& options, Deadline deadline,
                    const std::function<void(double seconds_so_far)>& on_sample);

// Adds what changed between two samples of a port.
void record_sample(PortWatch& watch, const Port& before, const Port& after, double at_s);

}  // namespace rdmadoctor
