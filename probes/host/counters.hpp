#pragma once

#include "probes/facts/device.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

class RdmaNetlink;

// Reads hw_counters. Netlink is tried first, because sysfs hides them from other namespaces.
Counters read_driver_counters(const FileTree& files, RdmaNetlink& netlink, const Device& device,
                              int port);

// Reads hw_counters, the standard port counters, and the netdev's carrier_down_count.
Counters read_port_counters(const FileTree& files, RdmaNetlink& netlink, const Device& device,
                            const Port& port);

// Returns the counters that grew, each with its increase.
Counters counter_increases(const Counters& before, const Counters& after);

}  // namespace rdmadoctor
