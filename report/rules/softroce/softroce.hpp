#pragma once

#include "probes/facts/facts.hpp"
#include "report/engine/assessment.hpp"

namespace rdmadoctor {

// What would stop a new SoftRoCE link on this machine, whatever its interface.
std::vector<Fault> softroce_obstacles(const Machine& machine);

Fault module_missing_fault(const Machine& machine);
Fault port_taken_fault(const Machine& machine);

// What stops `rxe setup` or `rxe remove` before it changes anything, and what its steps met.
std::vector<Fault> rxe_change_obstacles(const Machine& machine, const Options& options,
                                        const RxeChange& change);
void examine_rxe_change(Examination& exam, const RxeChange& change);

}  // namespace rdmadoctor
