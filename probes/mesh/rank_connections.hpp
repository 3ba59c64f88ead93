#pragma once

#include <functional>
#include <map>
#include <set>

#include "probes/peer/control_connection.hpp"
#include "probes/peer/tcp.hpp"

namespace rdmadoctor {

// Rank 0's connections to the ranks, up to thousands in one process. This class does the handshake
// and the heartbeats, and passes all other messages to its handlers.
class RankConnections {
 public:
  using Id = std::uint64_t;

  struct Handlers {
    // This may throw Refused or CallFailed, which closes the connection.
    std::function<void(Id, const SocketAddress&, Message)> on_message;
    std::function<void(Id, const SocketAddress&, const Failure&)> on_loss;
  };

  // Throws if RLIMIT_NOFILE cannot be raised enough for that many ranks.
  RankConnections(const Listener& listener, std::size_t ranks, std::string secret,
                  std::string release, Handlers handlers);

  void add(Accepted accepted);
  // Until this is called, the connection times out soon, and is dropped first when we are full.
  void mark_joined(Id id) { not_joined_.erase(id); }
  // If sending fails, the next poll_once reports the connection as lost.
  void send_message(Id id, const Message& message);
  void drop(Id id, const Failure& failure);
  // Waits for at most one heartbeat interval, and handles the events that are ready.
  void poll_once(Deadline deadline);
  // Refuses the ranks that have not joined. Sends `bye` to the others, and waits for them to close.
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
