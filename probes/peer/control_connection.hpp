#pragma once

#include "probes/peer/limits.hpp"
#include "probes/peer/message.hpp"
#include "probes/system/channel.hpp"

namespace rdmadoctor {

// The other end will not go on, or this end is about to say that it will not.
class Refused : public std::runtime_error {
 public:
  explicit Refused(Refusal refusal)
      : std::runtime_error(refusal.text), refusal_(std::move(refusal)) {}
  [[nodiscard]] const Refusal& refusal() const { return refusal_; }

 private:
  Refusal refusal_;
};

// Messages over the control connection. While it waits it sends heartbeats and expects them, so a
// dead end is noticed in seconds, however long the wait. Trouble is thrown as CallFailed, and a
// refusal as Refused.
class ControlConnection {
 public:
  ControlConnection(Descriptor socket, std::size_t frame_limit,
                    Seconds idle_timeout = limits::silence)
      : channel_(std::move(socket), frame_limit), idle_timeout_(idle_timeout) {}

  void send(const Message& message);

  // Nothing if `other_fd` becomes readable or the deadline passes first.
  std::optional<Message> receive(Deadline deadline, int other_fd = -1);

  // The other end's first message, which shows whether it is rdmadoctor at all.
  Message expect_hello(Deadline deadline);

  // Tries to send, then waits briefly for the other end to close. Closing with unread input would
  // reset the connection, and the message could be lost.
  void send_last(const Message& message);

 private:
  std::optional<Message> take_message();

  Channel channel_;
  Seconds idle_timeout_;
  bool received_hello_ = false;
  Clock::time_point began_ = Clock::now();
  Clock::time_point last_received_ = began_;
  Clock::time_point last_sent_ = began_;
  std::int64_t idle_messages_ = 0;
};

}  // namespace rdmadoctor
