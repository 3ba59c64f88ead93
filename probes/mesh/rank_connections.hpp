#pragma once

#include <functional>
#include <map>
#include <set>

#include "probes/peer/control_connection.hpp"
#include "probes/peer/tcp.hpp"

namespace rdmadoctor {

// Rank 0's connections, thousands of them in one process. It greets each caller as `serve` does and
// keeps up the heartbeats; what the messages mean is its operator's business.
class RankConnections {
 public:
  using Id = std::uint64_t;

  struct Handlers {
    // It may throw Refused or CallFailed, which ends the line.
    std::function<void(Id, const SocketAddress&, Message)> on_message;
    std::function<void(Id, const SocketAddress&, const Failure&)> on_loss;
  };

  // Throws if this process may not have that many connections.
  RankConnections(const Listener& listener, std::size_t ranks, std::string secret,
                  std::string release, Handlers handlers);

  void add(Accepted accepted);
  // Until then a line is only a caller's, which has a short time and makes way for others.
  void mark_joined(Id id) { not_joined_.erase(id); }
  // A line that fails is lost in the next turn.
  void send_message(Id id, const Message& message);
  void drop(Id id, const Failure& failure);
  // Waits for at most a heartbeat, and deals with what has happened.
  void poll_once(Deadline deadline);
  // Says `bye` on every line, and gives the other ends a moment to read it.
  void close_all();

 private:
  struct RankConnection {
    Channel channel;
    SocketAddress from;
    Hello own;
    bool handshake_done = false;
    Clock::time_point last_received = Clock::now();
  };

  void watch(int fd, Id id);
  void accept_connections();
  void receive_from(Id id);
  void read_messages(Id id, RankConnection& connection);
  void handshake(RankConnection& connection, const Message& hello_message);
  void send_heartbeats();
  static void send(RankConnection& connection, const std::string& payload);

  const Listener& listener_;
  std::size_t most_connections_;
  std::string secret_;
  std::string release_;
  std::string run_nonce_;
  Handlers handlers_;
  Descriptor epoll_;
  std::map<Id, RankConnection> open_;
  std::set<Id> not_joined_;
  Id last_id_ = 0;
  Deadline next_heartbeat_ = Deadline::after(limits::heartbeat);
};

}  // namespace rdmadoctor
