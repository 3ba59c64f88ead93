#pragma once

#include <sys/socket.h>

#include <vector>

#include "probes/base/endpoint.hpp"
#include "probes/base/ip.hpp"
#include "probes/system/result.hpp"

namespace rdmadoctor {

struct SocketAddress {
  Ip ip;
  std::uint16_t port = 0;
  int scope = 0;
  RDMADOCTOR_FIELDS(ip, port, scope)

  // Returns nullopt for any family but AF_INET and AF_INET6.
  static std::optional<SocketAddress> from(const sockaddr* address);

  [[nodiscard]] std::string text() const { return Endpoint{ip.text(), port}.text(); }
};

// A SocketAddress as the sockaddr that system calls take.
class RawAddress {
 public:
  RawAddress() = default;
  explicit RawAddress(const SocketAddress& address);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }
  socklen_t& length() { return length_; }
  [[nodiscard]] int family() const { return storage_.ss_family; }

 private:
  sockaddr_storage storage_{};
  socklen_t length_ = sizeof storage_;
};

// Throws CallFailed. getaddrinfo can block for long, so call this in a worker.
std::vector<SocketAddress> resolve_name(const Endpoint& endpoint);

}  // namespace rdmadoctor
