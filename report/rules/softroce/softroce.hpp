#pragma once

#include "report/engine/severity.hpp"

namespace rdmadoctor {

// What would prevent a new SoftRoCE device on this machine, whatever its interface.
std::vector<Fault> softroce_setup_faults(const Machine& machine);
Fault module_missing_fault(const Machine& machine);
Fault port_taken_fault(const Machine& machine);

// Before a change: what would prevent it. After one: why its steps failed.
void examine_rxe_setup(const MachineView& host, const RxeChange& change, Results& out);
void examine_rxe_removal(const MachineView& host, const RxeChange& change, Results& out);

// Faults of other adapters and of other programs do not matter to SoftRoCE.
Relevance relevance_to_softroce(const Fault& fault);

}  // namespace rdmadoctor
