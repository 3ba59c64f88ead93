#pragma once

#include "probes/system/deadline.hpp"
#include "probes/system/descriptor.hpp"
#include "probes/system/socket_address.hpp"

namespace rdmadoctor {

// Returns the endpoint's first few addresses. Throws CallFailed if it does not resolve in time.
std::vector<SocketAddress> addresses_of(const Endpoint& endpoint, Deadline deadline);

// Gives up after a few seconds, or at the deadline if that is sooner.
Result<Descriptor> connect_tcp(const SocketAddress& address, Deadline deadline);

struct Listener {
  Descriptor socket;
  SocketAddress address;
};

// Without an address, it listens on all of them, including IPv6 if the machine has it.
Listener listen_tcp(const std::optional<SocketAddress>& address, std::uint16_t port);

struct Accepted {
  Descriptor socket;
  SocketAddress from;
};

Result<Accepted> accept_tcp(const Listener& listener);

}  // namespace rdmadoctor
