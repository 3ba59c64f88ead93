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

  // Nothing for a family other than IPv4 and IPv6.
  static std::optional<SocketAddress> from(const sockaddr* address);

  [[nodiscard]] std::string text() const { return Endpoint{ip.text(), port}.text(); }
};

// The form that system calls take.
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

// May block on the name service: call it in a worker.
std::vector<SocketAddress> resolve_name(const Endpoint& endpoint);

}  // namespace rdmadoctor
