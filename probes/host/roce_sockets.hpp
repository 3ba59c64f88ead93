#pragma once

#include "probes/facts/network.hpp"
#include "probes/system/file_tree.hpp"
#include "probes/system/socket_address.hpp"

namespace rdmadoctor {

// `tables` is /proc/net or /proc/PID/net. `find_owners` is slow, since it scans every process.
Fact<std::vector<RoceSocket>> read_roce_sockets(const FileTree& files, const std::string& tables,
                                                bool find_owners);

// Sends one empty datagram to UDP port 4791, which a receiver discards. Netfilter answers EPERM for
// a packet that it drops on the way out, but SoftRoCE passes that on only as a flushed request.
bool firewall_refuses_roce(const SocketAddress& source, const Ip& destination, int traffic_class);

}  // namespace rdmadoctor
