#pragma once

#include "probes/facts/device.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

class RdmaNetlink;

// The driver's counters for a port: by netlink, since sysfs hides them from other namespaces.
Counters read_driver_counters(const FileTree& files, RdmaNetlink& netlink, const Device& device,
                              int port);

// Those that grew, and by how much.
// The driver's, the port's own, and how often its interface has lost the carrier.
Counters read_port_counters(const FileTree& files, RdmaNetlink& netlink, const Device& device,
                            const Port& port);

Counters counter_increases(const Counters& before, const Counters& after);

}  // namespace rdmadoctor
