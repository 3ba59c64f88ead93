#pragma once

#include "report/engine/port_view.hpp"

namespace rdmadoctor {

// The index that NCCL, UCX and perftest would each use, given the environment. None of them asks
// whether a GID belongs to this namespace.
std::vector<std::pair<std::string, int>> picks_of_programs(const PortView& view,
                                                           const Process& process);

}  // namespace rdmadoctor
