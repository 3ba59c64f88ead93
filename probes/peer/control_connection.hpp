#pragma once

#include "probes/peer/limits.hpp"
#include "probes/peer/message.hpp"
#include "probes/system/channel.hpp"

namespace rdmadoctor {

// Thrown when the other end sends a refusal, or when this end is about to send one.
class Refused : public std::runtime_error {
 public:
  explicit Refused(Refusal refusal)
      : std::runtime_error(refusal.text), refusal_(std::move(refusal)) {}
  [[nodiscard]] const Refusal& refusal() const { return refusal_; }

 private:
  Refusal refusal_;
};

// Messages over the TCP control connection. It sends and expects heartbeats while it waits, so a
// dead peer is noticed within seconds. Errors throw CallFailed, and a refusal throws Refused.
class ControlConnection {
 public:
  ControlConnection(Descriptor socket, std::size_t frame_limit,
                    Seconds idle_timeout = limits::idle_timeout)
      : channel_(std::move(socket), frame_limit), idle_timeout_(idle_timeout) {}

  void send(const Message& message);

  // Returns nullopt if `other_fd` becomes readable or the deadline passes first.
  std::optional<Message> receive(Deadline deadline, int other_fd = -1);

  // Receives the other end's first message, which shows whether it is rdmadoctor at all.
  Message expect_hello(Deadline deadline);

  // Tries to send, then waits briefly for the other end to close. Closing with unread input would
  // reset the connection, and the message could be lost.
  void send_last(const Message& message);

  // Absent unless the connection is over IP.
  [[nodiscard]] std::optional<ControlAddresses> addresses(bool is_server) const;

  // The longest time in which this end sent nothing, if that would make the other give up; else 0.
  [[nodiscard]] Clock::duration longest_pause() const {
    const auto pause = std::max(longest_pause_, Clock::now() - last_sent_);
    return pause >= (both_allow_for_it_ ? idle_timeout_ : limits::idle_timeout) ? pause
                                                                                : Clock::duration();
  }

 private:
  std::optional<Message> take_message();
  void allow_for_throttling(const Message& message);

  Channel channel_;
  Seconds idle_timeout_;
  bool received_hello_ = false;
  bool either_is_throttled_ = false;
  bool both_allow_for_it_ = true;
  Clock::time_point began_ = Clock::now();
  Clock::time_point last_received_ = began_;
  Clock::time_point last_sent_ = began_;
  Clock::duration longest_pause_{};
  std::int64_t idle_messages_ = 0;
};

}  // namespace rdmadoctor
