#pragma once

#include "probes/facts/network.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// The interfaces and addresses of this network namespace, by netlink or else without it.
Fact<std::vector<Netdev>> read_netdevs(const FileTree& files);

// For when netlink is forbidden: sysfs, /proc and an ioctl.
Fact<std::vector<Netdev>> read_netdevs_without_netlink(const FileTree& files);

}  // namespace rdmadoctor
