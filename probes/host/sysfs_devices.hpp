#pragma once

#include "probes/facts/device.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

inline const std::string rdma_class = "/sys/class/infiniband";

// Adds the facts that netlink does not give, or all of them if netlink is unavailable.
void complete_from_sysfs(const FileTree& files, Device& device);

// Reads only the port's state and LIDs.
Port read_port_state(const FileTree& files, const std::string& device, int number);

std::optional<DeviceFile> sysfs_uverbs_file(const FileTree& files, const std::string& device);
std::optional<DeviceFile> sysfs_rdma_cm_file(const FileTree& files);

// This is slow: a GID table has up to 1,024 slots, with holes, and each slot is a file.
void read_sysfs_gids(const FileTree& files, const Device& device, Port& port);

// `group` is "counters" or "hw_counters". Files that hold no number are skipped.
Counters read_sysfs_counters(const FileTree& files, const std::string& device, int port,
                             const std::string& group);

}  // namespace rdmadoctor
