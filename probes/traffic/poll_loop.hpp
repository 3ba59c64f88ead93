#pragma once

#include <poll.h>

#include <functional>

#include "probes/traffic/activity.hpp"

namespace rdmadoctor {

// Advances activities. When none can progress, it spins if a core is free, and otherwise sleeps on
// the completion channels.
class PollLoop {
 public:
  // Returns the port's count of packets, or 0 if it has none.
  using CountPackets = std::function<std::uint64_t()>;

  PollLoop(Activities activities, Waiting waiting, CountPackets count_packets, int control_fd = -1);

  // Runs until no activity is busy. Returns false if the control descriptor became readable first.
  // Throws if nothing progresses for the spec's patience. For its extra time, packets on the port
  // count as progress too.
  bool run_own_work(const TestSpec& spec);

  // Runs until the control descriptor is readable. Throws at the deadline.
  void respond(Deadline deadline);

  // Runs until all that the other end sent has arrived, or nothing has for `timeout`.
  void drain(const std::function<bool()>& has_all, Clock::duration timeout);

 private:
  enum class End { finished, control, stalled, deadline };
  struct Limits {
    Clock::duration timeout;
    Deadline deadline;
    int control_fd;
    Clock::duration extra_time{};
  };
  // This is reset whenever an activity progresses.
  struct IdleState {
    unsigned polls = 0;
    std::optional<Clock::time_point> since;
    Clock::duration next_on_idle{};
    std::uint64_t packets = 0;
    Clock::duration last_packet_at{};
  };

  template <class Finished>
  End run(const Finished& finished, const Limits& limits);
  std::optional<End> wait_while_idle(IdleState& idle_state, const Limits& limits);

  bool advance_all();
  bool arm_all();
  // Returns true if the control descriptor is readable.
  bool sleep(int control_fd, Milliseconds longest);

  Activities activities_;
  std::vector<Completions*> queues_;
  std::vector<pollfd> watched_;
  Waiting waiting_;
  CountPackets count_packets_;
  int control_fd_;
};

}  // namespace rdmadoctor
