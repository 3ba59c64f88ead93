#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "probes/facts/options.hpp"
#include "report/rules/mesh/cluster.hpp"

namespace rdmadoctor {

// After this many rounds, each participant has been tested with every other.
std::uint32_t rounds_for_all_pairs(std::uint32_t participants);

// How many rounds come before the retests.
std::uint32_t scheduled_rounds(std::uint32_t participants, const MeshOptions& options);

// Round `round` of `rounds`, from 0, among participants numbered from 0. If not all pairs are
// tested, the first two rounds pair neighbours, which links everyone, and the others pair at
// random.
std::vector<RankPair> scheduled_pairs(std::uint32_t participants, std::uint32_t round,
                                      std::uint32_t rounds);

// The tests that would best show what is to blame. `earlier` rounds of retests have been run.
std::vector<RankPair> plan_retests(const Cluster& cluster, const Options& options,
                                   std::uint32_t earlier);

// Chooses each round by the results so far; nothing when no test would tell more.
std::optional<MeshRound> next_mesh_round(const MeshRun& run, const Options& options);

}  // namespace rdmadoctor
