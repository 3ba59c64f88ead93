#pragma once

#include "probes/facts/machine.hpp"
#include "probes/facts/options.hpp"

// What a server shows and lends to its clients.
namespace rdmadoctor {

// The RDMA facts alone: no environment, and no interface or device that is not on offer.
Machine shareable_facts(Machine machine, const Options& options);

// Our own account of the port, GID and address that a client chose; nothing unless it is usable.
std::optional<PortAddress> offered_address(const Machine& machine, const Options& options,
                                           const PortAddress& chosen);

}  // namespace rdmadoctor
