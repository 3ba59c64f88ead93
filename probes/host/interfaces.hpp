#pragma once

#include "probes/facts/network.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// Lists this network namespace's interfaces and addresses, by netlink if that is allowed.
Fact<std::vector<Netdev>> read_netdevs(const FileTree& files);

// The fallback for sandboxes that forbid netlink. It uses sysfs, /proc and SIOCGIFCONF.
Fact<std::vector<Netdev>> read_netdevs_without_netlink(const FileTree& files);

}  // namespace rdmadoctor
