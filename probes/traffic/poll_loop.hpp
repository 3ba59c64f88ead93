#pragma once

#include <poll.h>

#include <functional>

#include "probes/traffic/activity.hpp"

namespace rdmadoctor {

// Advances activities, and decides how to wait when none can move: spinning while a core is free,
// and asleep on the completion channels otherwise.
class PollLoop {
 public:
  PollLoop(Activities activities, Waiting waiting, int control_fd = -1);

  // Until no activity is busy. False if the control descriptor became readable first. Throws when
  // nothing moves for the length of `patience`.
  bool run_own_work(Clock::duration timeout);

  // Until the control descriptor is readable. Throws at the deadline.
  void respond(Deadline deadline);

  // Until all that the other end sent has arrived, or nothing more does.
  void drain(const std::function<bool()>& has_all, Clock::duration timeout);

 private:
  enum class End { finished, control, stalled, deadline };
  struct Limits {
    Clock::duration timeout;
    Deadline deadline;
    int control_fd;
  };
  // The time since anything last moved.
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
  // True if the control descriptor is readable.
  bool sleep(int control_fd, Milliseconds longest);

  Activities activities_;
  std::vector<Completions*> queues_;
  std::vector<pollfd> watched_;
  Waiting waiting_;
  int control_fd_;
};

}  // namespace rdmadoctor
