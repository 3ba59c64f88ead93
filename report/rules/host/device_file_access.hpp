#pragma once

#include "report/engine/assessment.hpp"

// Why a node does not open, and what to do about it: the same for uverbs nodes and for rdma_cm.
namespace rdmadoctor {

enum class NodeTrouble { none, missing, stale, permission, cgroup, nodev, driver };

NodeTrouble trouble_with(const Node& node);

// A command for fifty nodes helps nobody; the first few show the way.
constexpr std::size_t most_nodes_in_a_fix = 9;

using Nodes = std::vector<const Node*>;

// All but the impact and the subjects.
Fault describe_trouble(const Machine& machine, NodeTrouble trouble, const Nodes& nodes);

// Whether /dev here holds only what somebody chose to put in it.
bool has_curated_dev(const Machine& machine, const Node& node);

}  // namespace rdmadoctor
