#pragma once

#include "probes/facts/network.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// `tables` is /proc/net, or another process's. Finding owners walks every process.
Fact<std::vector<RoceSocket>> read_roce_sockets(const FileTree& files, const std::string& tables,
                                                bool find_owners);

}  // namespace rdmadoctor
