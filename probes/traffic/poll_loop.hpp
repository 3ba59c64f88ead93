#pragma once

#include <poll.h>

#include <functional>

#include "probes/traffic/activity.hpp"

namespace rdmadoctor {

// Advances activities. When none can progress, it spins if a core is free, and otherwise sleeps on
// the completion channels.
class PollLoop {
 public:
  PollLoop(Activities activities, Waiting waiting, int control_fd = -1);

  // Runs until no activity is busy. Returns false if the control descriptor became readable first.
  // Throws if nothing progresses for `timeout`.
  bool run_own_work(Clock::duration timeout);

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
  };
  // This is reset whenever an activity progresses.
  struct IdleState {
    unsigned polls = 0;
    std::optional<Clock::time_point> since;
    Clock::duration next_on_idle{};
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
  int control_fd_;
};

}  // namespace rdmadoctor
