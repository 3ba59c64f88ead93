#pragma once

#include "cli/parsing/invocation.hpp"
#include "cli/parsing/mesh_launch.hpp"
#include "probes/mesh/member.hpp"

namespace rdmadoctor {

// Connects the mesh protocol to the planners. The result refers to the invocation and the machine.
MemberSettings member_settings(const Invocation& invocation, const RankConfig& config,
                               const Machine& machine, const std::string& secret);
// Rank 0 coordinates the run, and takes part in it through a worker process.
MeshRun lead_mesh(const Invocation& invocation, const RankConfig& config,
                  const MemberSettings& own);

}  // namespace rdmadoctor
