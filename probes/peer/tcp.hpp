#pragma once

#include "probes/system/deadline.hpp"
#include "probes/system/descriptor.hpp"
#include "probes/system/socket_address.hpp"

namespace rdmadoctor {

// The first few. Throws CallFailed if the name has none in time.
std::vector<SocketAddress> addresses_of(const Endpoint& endpoint, Deadline deadline);

// It gives up after a few seconds, or at the deadline.
Result<Descriptor> connect_tcp(const SocketAddress& address, Deadline deadline);

struct Listener {
  Descriptor socket;
  SocketAddress address;
};

// Without an address: on all of them, IPv6 too where the machine has it.
Listener listen_tcp(const std::optional<SocketAddress>& address, std::uint16_t port);

struct Accepted {
  Descriptor socket;
  SocketAddress from;
};

Result<Accepted> accept_tcp(const Listener& listener);

}  // namespace rdmadoctor
