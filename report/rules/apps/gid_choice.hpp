#pragma once

#include "report/engine/port_view.hpp"

namespace rdmadoctor {

// Higher is better: RoCE v2 before v1, then IPv4, routable IPv6, link-local.
int gid_rank(const Gid& gid);

// The best of the GIDs that work from here, or null.
const Gid* best_gid(const PortView& view);

// The index that NCCL, UCX and perftest would each use, given the environment. None of them asks
// whether a GID belongs to this namespace.
std::vector<std::pair<std::string, int>> picks_of_programs(const PortView& view,
                                                           const Process& process);

}  // namespace rdmadoctor
