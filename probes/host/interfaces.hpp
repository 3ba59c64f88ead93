#pragma once

#include "probes/facts/network.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// The interfaces and addresses of this network namespace, by netlink or else without it.
Fact<std::vector<Netdev>> read_netdevs(const FileTree& files);

// For when netlink is forbidden: sysfs, /proc and an ioctl.
Fact<std::vector<Netdev>> read_netdevs_without_netlink(const FileTree& files);

// Finding their owners walks every process, so it is optional.
Fact<std::vector<RoceSocket>> read_roce_sockets(const FileTree& files, bool find_owners);

}  // namespace rdmadoctor
