#pragma once

#include "report/engine/assessment.hpp"

// Why a node does not open, and what to do about it: the same for uverbs nodes and for rdma_cm.
namespace rdmadoctor {

enum class AccessFault { none, missing, stale, permission, cgroup, nodev, driver };

AccessFault access_fault_of(const DeviceFile& node);

// A command for fifty nodes helps nobody; the first few show the way.
constexpr std::size_t most_files_in_a_fix = 9;

using DeviceFiles = std::vector<const DeviceFile*>;

// All but the impact and the subjects.
Fault describe_access_fault(const Machine& machine, AccessFault trouble, const DeviceFiles& nodes);

// Whether /dev here holds only what somebody chose to put in it.
bool has_private_dev(const Machine& machine, const DeviceFile& node);

}  // namespace rdmadoctor
