#pragma once

#include "probes/facts/machine.hpp"
#include "report/engine/finding.hpp"

namespace rdmadoctor {

// Why rdma_cm cannot be used on this machine, unless the finding about its devices already says.
std::optional<Fault> rdma_cm_fault(const Machine& machine);

}  // namespace rdmadoctor
