#pragma once

#include "probes/facts/device.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

inline const std::string rdma_class = "/sys/class/infiniband";

// Adds what netlink does not tell, and everything when netlink did not answer.
void complete_from_sysfs(const FileTree& files, Device& device);

// Its state and LIDs, and nothing else.
Port read_port_state(const FileTree& files, const std::string& device, int number);

std::optional<DeviceFile> sysfs_uverbs_file(const FileTree& files, const std::string& device);
std::optional<DeviceFile> sysfs_rdma_cm_file(const FileTree& files);

// Slow: a table has up to 1,024 slots, with holes, and each is a file.
Fact<std::vector<Gid>> read_sysfs_gids(const FileTree& files, const Device& device,
                                       const Port& port);

// `group` is "counters" or "hw_counters". Those that hold no number are left out.
Counters read_sysfs_counters(const FileTree& files, const std::string& device, int port,
                             const std::string& group);

}  // namespace rdmadoctor
