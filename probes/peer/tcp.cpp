#include "probes/peer/tcp.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "probes/system/jobs.hpp"
#include "probes/system/wait.hpp"

namespace rdmadoctor {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr int backlog = 65535;  // all ranks of a mesh connect at once; the kernel caps it
constexpr auto time_to_connect = Seconds(4);
constexpr std::size_t most_addresses_tried = 4;

void set_option(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

Result<Listener> listen_on(const SocketAddress& address) {
  RawAddress raw(address);
  Descriptor socket(::socket(raw.family(), SOCK_STREAM | socket_flags, 0));
  if (socket) {
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  }
  if (!socket || bind(socket.get(), raw.get(), raw.length()) != 0 ||
      listen(socket.get(), backlog) != 0 ||
      getsockname(socket.get(), raw.get(), &raw.length()) != 0) {
    const int error = errno;
    return failed("listening on " + address.text(), error);
  }
  return Listener{std::move(socket), SocketAddress::from(raw.get()).value()};
}

}  // namespace

std::vector<SocketAddress> addresses_of(const Endpoint& endpoint, Deadline deadline) {
  if (const auto ip = Ip::parse(endpoint.host)) {
    return {{*ip, endpoint.port}};
  }
  const auto outcome = try_job(deadline, [&] { return resolve_name(endpoint); });
  if (!outcome) {
    throw CallFailed("getaddrinfo", ETIMEDOUT, outcome.error().detail);
  }
  auto addresses = require(*outcome);
  addresses.resize(std::min(addresses.size(), most_addresses_tried));
  return addresses;
}

Result<Descriptor> connect_tcp(const SocketAddress& address, Deadline deadline) {
  RawAddress raw(address);
  Descriptor socket(::socket(raw.family(), SOCK_STREAM | socket_flags, 0));
  int error = socket && connect(socket.get(), raw.get(), raw.length()) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    socklen_t length = sizeof error;
    error = ETIMEDOUT;
    if (wait_for(socket.get(), POLLOUT, deadline.within(time_to_connect))) {
      getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &length);
    }
  }
  if (error != 0) {
    return failed("TCP connection to " + address.text(), error);
  }
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

Listener listen_tcp(const std::optional<SocketAddress>& address, std::uint16_t port) {
  auto listener = listen_on(address ? SocketAddress{address->ip, port, address->scope}
                                    : SocketAddress{{}, port});
  if (!listener && !address && listener.error().error == EAFNOSUPPORT) {
    listener = listen_on({Ip::parse("0.0.0.0").value(), port});
  }
  return require(std::move(listener));
}

Result<Accepted> accept_tcp(const Listener& listener) {
  RawAddress from;
  Descriptor socket(accept4(listener.socket.get(), from.get(), &from.length(), socket_flags));
  if (!socket) {
    return failed("accept", errno);
  }
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return Accepted{std::move(socket), SocketAddress::from(from.get()).value_or(SocketAddress{})};
}

}  // namespace rdmadoctor
