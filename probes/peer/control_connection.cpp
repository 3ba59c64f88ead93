#include "probes/peer/control_connection.hpp"

#include <sys/socket.h>

#include "probes/base/text.hpp"
#include "probes/system/socket_address.hpp"
#include "probes/system/wait.hpp"

namespace rdmadoctor {

// Release 0.2.0 allows no more time, and is known by its lack of `empty_messages`.
void ControlConnection::allow_for_throttling(const Message& message) {
  if (message.hello) {
    either_is_throttled_ |= message.hello->throttled;
    both_allow_for_it_ &= message.hello->empty_messages;
    idle_timeout_ = either_is_throttled_ ? limits::throttled_idle_timeout : idle_timeout_;
  }
}

void ControlConnection::send(const Message& message) {
  allow_for_throttling(message);
  const auto sent = channel_.send(encode_message(message), Deadline::after(idle_timeout_));
  // If the other end has closed the connection, a refusal that says why may be waiting.
  if (!sent && sent.error().error != ETIMEDOUT) {
    attempt([&] { take_message(); });
  }
  require(sent);
  longest_pause_ = longest_pause();
  last_sent_ = Clock::now();
}

std::optional<ControlAddresses> ControlConnection::addresses(bool is_server) const {
  const auto address_by = [&](auto get_name) {
    RawAddress raw;
    return get_name(channel_.fd(), raw.get(), &raw.length()) == 0 ? SocketAddress::from(raw.get())
                                                                  : std::nullopt;
  };
  const auto client = address_by(is_server ? getpeername : getsockname);
  const auto server = address_by(is_server ? getsockname : getpeername);
  return client && server ? std::optional(ControlAddresses{client->ip, server->ip, server->port})
                          : std::nullopt;
}

std::optional<Message> ControlConnection::take_message() {
  while (const auto frame = require(channel_.try_receive())) {
    auto message = require(decode_message(*frame));
    last_received_ = Clock::now();
    if (message.refusal) {
      throw Refused(*message.refusal);
    }
    if (message.type != MessageType::heartbeat && message.type != MessageType::unknown) {
      return message;
    }
    if (++idle_messages_ > 20 + 4 * ((last_received_ - began_) / limits::heartbeat)) {
      throw CallFailed("receive", EPROTO, "the other end sent too many needless messages");
    }
  }
  return std::nullopt;
}

std::optional<Message> ControlConnection::receive(Deadline deadline, int other_fd) {
  std::array<pollfd, 2> watched{{{channel_.fd(), POLLIN, 0}, {other_fd, POLLIN, 0}}};
  while (true) {
    if (auto message = take_message()) {
      return message;
    }
    const auto now = Clock::now();
    if (now - last_received_ >= idle_timeout_) {
      throw CallFailed("receive", ETIMEDOUT,
                       fmt::format("nothing came for {} s", idle_timeout_.count()));
    }
    if (received_hello_ && now - last_sent_ >= limits::heartbeat) {
      send({MessageType::heartbeat});
    }
    if (watched[1].revents != 0 || deadline.passed()) {
      return std::nullopt;
    }
    wait_for(watched, deadline.within(Milliseconds(500)));
  }
}

Message ControlConnection::expect_hello(Deadline deadline) {
  std::optional<Message> message;
  try {
    message = receive(deadline.within(idle_timeout_));
  } catch (const CallFailed&) {
    const auto start = channel_.pending().substr(0, 40);
    if (start.empty() || start[0] == '\0') {
      throw;
    }
    throw CallFailed("handshake", EPROTO,
                     fmt::format("the other end is not rdmadoctor; it began with '{}'",
                                 start.substr(0, start.find_first_of("\r\n"))));
  }
  if (!message || message->type != MessageType::hello) {
    throw CallFailed("handshake", message ? EPROTO : ETIMEDOUT,
                     "the other end did not send a hello");
  }
  allow_for_throttling(*message);
  received_hello_ = true;
  return std::move(*message);
}

void ControlConnection::send_last(const Message& message) {
  std::ignore = channel_.send(encode_message(message), Deadline::after(idle_timeout_));
  shutdown(channel_.fd(), SHUT_WR);
  const auto deadline = Deadline::after(Milliseconds(500));
  std::array<char, 4096> discarded{};
  while (!deadline.passed() && wait_for(channel_.fd(), POLLIN, deadline) &&
         read(channel_.fd(), discarded.data(), discarded.size()) > 0) {
  }
}

}  // namespace rdmadoctor
