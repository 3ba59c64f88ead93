#include "probes/system/socket_address.hpp"

#include <netdb.h>
#include <netinet/in.h>

#include <cstring>
#include <memory>

#include "probes/system/worker.hpp"

namespace rdmadoctor {

std::optional<SocketAddress> SocketAddress::from(const sockaddr* address) {
  if (address != nullptr && address->sa_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(address);
    return SocketAddress{Ip::from_v4(&v4->sin_addr), ntohs(v4->sin_port)};
  }
  if (address != nullptr && address->sa_family == AF_INET6) {
    const auto* v6 = reinterpret_cast<const sockaddr_in6*>(address);
    return SocketAddress{Ip::from_v6(&v6->sin6_addr), ntohs(v6->sin6_port),
                         static_cast<int>(v6->sin6_scope_id)};
  }
  return std::nullopt;
}

RawAddress::RawAddress(const SocketAddress& address) {
  if (address.ip.is_v4()) {
    sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(address.port)};
    std::memcpy(&v4.sin_addr, &address.ip.bytes[12], sizeof v4.sin_addr);
    length_ = sizeof v4;
    std::memcpy(&storage_, &v4, sizeof v4);
  } else {
    sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
    std::memcpy(&v6.sin6_addr, address.ip.bytes.data(), sizeof v6.sin6_addr);
    v6.sin6_scope_id = address.ip.is_link_local_v6() ? address.scope : 0;
    length_ = sizeof v6;
    std::memcpy(&storage_, &v6, sizeof v6);
  }
}

std::vector<SocketAddress> resolve_name(const Endpoint& endpoint) {
  announce_step("getaddrinfo");
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int status =
      getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &first);
  if (status != 0) {
    throw status == EAI_SYSTEM ? CallFailed("getaddrinfo", errno)
                               : CallFailed("getaddrinfo", 0, gai_strerror(status));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<SocketAddress> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    if (const auto address = SocketAddress::from(entry->ai_addr)) {
      addresses.push_back(*address);
    }
  }
  return addresses;
}

}  // namespace rdmadoctor
