#pragma once

#include <functional>
#include <map>
#include <set>

#include "probes/peer/conversation.hpp"
#include "probes/peer/tcp.hpp"

namespace rdmadoctor {

// Rank 0's connections, thousands of them in one process. It greets each caller as `serve` does and
// keeps up the heartbeats; what the messages mean is its operator's business.
class Switchboard {
 public:
  using LineId = std::uint64_t;

  struct Operator {
    // It may throw Refused or CallFailed, which ends the line.
    std::function<void(LineId, const SocketAddress&, Message)> hear;
    std::function<void(LineId, const SocketAddress&, const Failure&)> lose;
  };

  // Throws if this process may not have that many connections.
  Switchboard(const Listener& listener, std::size_t callers, std::string secret,
              std::string release, Operator handlers);

  void adopt(Accepted connection);
  // Until then a line is only a caller's, which has a short time and makes way for others.
  void keep(LineId id) { callers_.erase(id); }
  // A line that fails is lost in the next turn.
  void say(LineId id, const Message& message);
  void drop(LineId id, const Failure& failure);
  // Waits for at most a heartbeat, and deals with what has happened.
  void turn(Deadline deadline);
  // Says `bye` on every line, and gives the other ends a moment to read it.
  void close_down();

 private:
  struct Line {
    Channel channel;
    SocketAddress from;
    Hello own;
    bool greeted = false;
    Clock::time_point last_heard = Clock::now();
  };

  void watch(int fd, LineId id);
  void accept_callers();
  void hear(LineId id);
  void read_messages(LineId id, Line& line);
  void greet(Line& line, const Message& greeting);
  void beat();
  static void send(Line& line, const std::string& payload);

  const Listener& listener_;
  std::size_t most_lines_;
  std::string secret_;
  std::string release_;
  std::string run_nonce_;
  Operator operator_;
  Descriptor poller_;
  std::map<LineId, Line> lines_;
  std::set<LineId> callers_;
  LineId last_id_ = 0;
  Deadline next_beat_ = Deadline::after(limits::heartbeat);
};

}  // namespace rdmadoctor
