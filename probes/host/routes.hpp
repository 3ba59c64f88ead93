#pragma once

#include "probes/facts/network.hpp"

namespace rdmadoctor {

// Asks the routing table; nothing is sent. An `ifindex` other than 0 names the way out.
Route look_up_route(const Ip& destination, const std::optional<Ip>& source, int ifindex);

// The same as RoCE would go: from this address, and out of its interface. Having no route there is
// ENETUNREACH, though the kernel would try the destination as a neighbour.
Route look_up_route_from(const Ip& source, int ifindex, const Ip& destination);

// The interface of the main table's best default route, IPv4 before IPv6.
std::optional<int> default_route_interface();

}  // namespace rdmadoctor
