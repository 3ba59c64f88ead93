#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "probes/facts/options.hpp"
#include "report/engine/finding.hpp"

namespace rdmadoctor {

// What stands between this machine and the others. Settings for other programs do not.
std::vector<Finding> findings_of_rank(const Machine& machine, const Options& options);

// What a rank tells rank 0 about its machine; its place in the job is left to the caller.
RankArrival describe_rank(const Machine& machine, const Options& options);

}  // namespace rdmadoctor
