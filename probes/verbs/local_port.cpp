#include "probes/verbs/local_port.hpp"

#include "probes/system/descriptor.hpp"
#include "probes/system/socket_address.hpp"

namespace rdmadoctor {
namespace {

constexpr int most_attempts = 32;

bool tcp_has_port(const sockaddr* address) {
  const auto parsed = SocketAddress::from(address);
  if (!parsed) {
    return false;
  }
  RawAddress raw(*parsed);
  const Descriptor tcp(socket(raw.family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
  return tcp && bind(tcp.get(), raw.get(), raw.length()) != 0 && errno == EADDRINUSE;
}

}  // namespace

void bind_to_free_port(const std::function<const sockaddr*()>& bind_anew) {
  for (int attempts = 0; attempts < most_attempts; ++attempts) {
    const sockaddr* bound = bind_anew();
    if (bound == nullptr || !tcp_has_port(bound)) {
      return;
    }
  }
}

Owned<rdma_cm_id> id_with_free_port(const std::function<Owned<rdma_cm_id>()>& make_bound_id) {
  Owned<rdma_cm_id> id;
  bind_to_free_port([&] {
    id.reset();
    id = make_bound_id();
    const bool iwarp =
        id->verbs != nullptr && id->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
    return iwarp ? &id->route.addr.src_addr : nullptr;
  });
  return id;
}

}  // namespace rdmadoctor
