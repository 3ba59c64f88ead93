#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "probes/facts/options.hpp"
#include "report/rules/mesh/cluster.hpp"

namespace rdmadoctor {

// After this many rounds, each of `players` has met every other.
std::uint32_t rounds_for_all_pairs(std::uint32_t participants);

// How many rounds come before the retests.
std::uint32_t survey_rounds(std::uint32_t participants, const MeshOptions& options);

// Round `round` of `rounds`, from 0, among players numbered from 0. Short of all pairs, the first
// two rounds pair neighbours, which joins everyone up, and the others pair at random.
std::vector<RankPair> survey_pairs(std::uint32_t participants, std::uint32_t round,
                                   std::uint32_t rounds);

// The tests that would best settle who is to blame. `earlier` rounds of retests have been run.
std::vector<RankPair> plan_retests(const Cluster& cluster, const Options& options,
                                   std::uint32_t earlier);

// Chooses each round by the results so far; nothing when no test would tell more.
std::optional<MeshRound> next_mesh_round(const MeshRun& run, const Options& options);

}  // namespace rdmadoctor
