#pragma once

#include <set>

#include "report/rules/mesh/symptoms.hpp"

namespace rdmadoctor {

// The way in which the hosts fall into groups, on one rail or on several.
struct Split {
  std::vector<std::set<std::uint32_t>> groups;  // of ranks
  std::vector<const Partition*> rails;
};

// Rails that split in much the same way have one cause. They seldom do so exactly, since a port
// that is bad for another reason is in no group.
std::vector<Split> find_splits(const Cluster& cluster, const Diagnosis& diagnosis);

}  // namespace rdmadoctor
