#pragma once

#include "probes/facts/network.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// `tables` is /proc/net or /proc/PID/net. `find_owners` is slow, since it scans every process.
Fact<std::vector<RoceSocket>> read_roce_sockets(const FileTree& files, const std::string& tables,
                                                bool find_owners);

}  // namespace rdmadoctor
