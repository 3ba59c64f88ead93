#pragma once

#include "probes/facts/network.hpp"

namespace rdmadoctor {

// Works like `ip route get`, and sends no packet. A nonzero `ifindex` forces the output interface.
Route look_up_route(const Ip& destination, const std::optional<Ip>& source, int ifindex);

// Looks up the route as RoCE does: from this address, and out of its interface. No route there
// gives ENETUNREACH, although the kernel would try the destination as a neighbour.
Route look_up_route_from(const Ip& source, int ifindex, const Ip& destination);

// The interface of the main table's best default route, IPv4 before IPv6.
std::optional<int> default_route_interface();

}  // namespace rdmadoctor
