#pragma once

#include <set>

#include "report/rules/mesh/symptoms.hpp"

namespace rdmadoctor {

// The groups into which the hosts are split, on one rail or on several.
struct Split {
  std::vector<std::set<std::uint32_t>> groups;  // of ranks
  std::vector<const Partition*> rails;
};

// Rails that are split into nearly the same groups have one cause. The groups are seldom exactly
// equal, because a port that is bad for another reason is in none.
std::vector<Split> find_splits(const Cluster& cluster, const Diagnosis& diagnosis);

}  // namespace rdmadoctor
