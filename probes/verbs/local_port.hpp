#pragma once

#include <functional>

#include "probes/verbs/handles.hpp"

// rdma_cm chooses a local port without asking TCP. On iWARP the driver then binds a TCP socket to
// that port, and connecting or listening fails with EADDRINUSE if another socket has it.
namespace rdmadoctor {

// `bind_anew` returns the address that it bound on iWARP, and null on other transports. It is
// called again while TCP has that port.
void bind_to_free_port(const std::function<const sockaddr*()>& bind_anew);

Owned<rdma_cm_id> id_with_free_port(const std::function<Owned<rdma_cm_id>()>& make_bound_id);

}  // namespace rdmadoctor
