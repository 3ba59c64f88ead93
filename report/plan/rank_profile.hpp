#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "report/engine/assessment.hpp"

namespace rdmadoctor {

// What a rank tells rank 0 about its machine. The caller adds the rank and the job.
RankArrival describe_rank(const Assessment& host);

}  // namespace rdmadoctor
