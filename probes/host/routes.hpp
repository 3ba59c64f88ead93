#pragma once

#include "probes/facts/network.hpp"

namespace rdmadoctor {

// Asks the routing table; nothing is sent. An `ifindex` other than 0 names the way out.
Route look_up_route(const Ip& destination, const std::optional<Ip>& source, int ifindex);

// The interface of the main table's best default route, IPv4 before IPv6.
std::optional<int> default_route_interface();

}  // namespace rdmadoctor
