#include "probes/traffic/pump.hpp"

#include <sched.h>

#include "probes/base/text.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

// Far longer than any healthy adapter keeps us waiting, so those never meet a system call.
constexpr auto longest_spin = Milliseconds(2);
constexpr auto longest_sleep = Milliseconds(250);
constexpr unsigned polls_between_clock_reads = 64;

}  // namespace

Pump::Pump(std::vector<Activity*> activities, Waiting waiting, int control_fd)
    : activities_(std::move(activities)), waiting_(waiting), control_fd_(control_fd) {
  for (const Activity* activity : activities_) {
    add_once(queues_, &activity->completions());
  }
  for (const Completions* queue : queues_) {
    watched_.push_back({queue->fd(), POLLIN, 0});
  }
  watched_.push_back({-1, POLLIN, 0});
}

bool Pump::advance_all() {
  bool moved = false;
  for (Activity* activity : activities_) {
    moved |= activity->advance();
  }
  return moved;
}

bool Pump::arm_all() {
  bool newly_armed = false;
  for (const Activity* activity : activities_) {
    const Awaits awaited = activity->awaits();
    if (awaited == Awaits::sends || awaited == Awaits::both) {
      newly_armed |= activity->completions().arm(Completions::sends);
    }
    if (awaited == Awaits::receives || awaited == Awaits::both) {
      newly_armed |= activity->completions().arm(Completions::receives);
    }
  }
  return newly_armed;
}

bool Pump::sleep(int control_fd, Milliseconds longest) {
  watched_.back().fd = control_fd;
  if (poll(watched_.data(), watched_.size(), static_cast<int>(longest.count())) <= 0) {
    return false;
  }
  for (std::size_t at = 0; at < queues_.size(); ++at) {
    if (watched_[at].revents != 0) {
      queues_[at]->consume_event();
    }
  }
  return watched_.back().revents != 0;
}

std::optional<Pump::End> Pump::rest(Lull& lull, const Limits& limits) {
  const auto now = Clock::now();
  if (!lull.since) {
    lull = {.since = now, .next_nudge = longest_sleep};
  }
  const auto idle = now - *lull.since;
  if (waiting_ != Waiting::sleep && idle < longest_spin) {
    lull.polls = 0;
    if (waiting_ == Waiting::yield) {
      sched_yield();
    }
    return std::nullopt;
  }
  if (idle >= lull.next_nudge) {
    lull.next_nudge += longest_sleep;
    std::ranges::for_each(activities_, &Activity::on_silence);
    if (idle >= limits.patience || limits.deadline.passed()) {
      return idle >= limits.patience ? End::silence : End::deadline;
    }
  }
  bool control = false;
  // A write makes no completion to sleep for; all that can be done is to let others run.
  if (std::ranges::any_of(activities_, [](const Activity* it) {
        return it->awaits() == Awaits::memory || !it->completions().has_events();
      })) {
    sched_yield();
    control = idle >= longest_spin && sleep(limits.control_fd, {});
  } else {
    control = !arm_all() && sleep(limits.control_fd, longest_sleep);
  }
  return control ? std::optional(End::control) : std::nullopt;
}

template <class Finished>
Pump::End Pump::run(const Finished& finished, const Limits& limits) {
  announce_step("moving data");
  Lull lull;
  while (!finished()) {
    show_alive();
    if (advance_all()) {
      lull = {};
    } else if (waiting_ != Waiting::spin || ++lull.polls >= polls_between_clock_reads) {
      if (const auto end = rest(lull, limits)) {
        return *end;
      }
    }
  }
  return End::finished;
}

bool Pump::run_own_work(Clock::duration patience) {
  const End end = run([&] { return std::ranges::none_of(activities_, &Activity::busy); },
                      {patience, Deadline::never(), control_fd_});
  if (end == End::silence) {
    throw CallFailed(
        "completion", ETIMEDOUT,
        fmt::format("nothing moved for {:.1f} s", std::chrono::duration<double>(patience).count()));
  }
  return end == End::finished;
}

void Pump::answer(Deadline deadline) {
  if (run([] { return false; }, {Clock::duration::max(), deadline, control_fd_}) != End::control) {
    throw CallFailed("waiting for the other end", ETIMEDOUT);
  }
}

void Pump::drain(const std::function<bool()>& has_all, Clock::duration patience) {
  run(has_all, {patience, Deadline::never(), -1});
}

}  // namespace rdmadoctor
