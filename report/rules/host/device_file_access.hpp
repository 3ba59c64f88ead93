#pragma once

#include "probes/facts/machine.hpp"
#include "report/engine/finding.hpp"

namespace rdmadoctor {

// Why a device file does not open. The reasons are the same for uverbsN and for rdma_cm.
RDMADOCTOR_ENUM(AccessFault, none, missing, stale, permission, cgroup, nodev, driver);
AccessFault access_fault_of(const DeviceFile& file);

// A fix names only this many files, because a command with fifty cannot be read.
constexpr std::size_t most_files_in_a_fix = 9;
using DeviceFiles = std::vector<const DeviceFile*>;

// The caller sets the impact and the subjects.
Fault describe_access_fault(const Machine& machine, AccessFault why, const DeviceFiles& files);
// True if /dev is not the kernel's devtmpfs, and so has only the files that were added to it.
bool has_private_dev(const Machine& machine, const DeviceFile& file);
// Whether rdma_cm fails to open for the same reason as every device, so that one finding covers
// all.
bool cm_file_fails_with_devices(const Machine& machine);

}  // namespace rdmadoctor
