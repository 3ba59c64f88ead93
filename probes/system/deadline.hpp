#pragma once

#include <algorithm>
#include <chrono>

namespace rdmadoctor {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::milliseconds;
using Seconds = std::chrono::seconds;

class Deadline {
 public:
  static Deadline never() { return Deadline(Clock::time_point::max()); }
  static Deadline after(Clock::duration wait) { return Deadline(Clock::now() + wait); }
  static Deadline after_seconds(double seconds) {
    return after(std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(seconds)));
  }

  [[nodiscard]] bool passed() const { return Clock::now() >= end_; }
  [[nodiscard]] Deadline earlier(Deadline other) const {
    return Deadline(std::min(end_, other.end_));
  }
  [[nodiscard]] Deadline within(Clock::duration wait) const { return earlier(after(wait)); }

  // The result is capped at a day, so that it fits the timeout of any system call.
  [[nodiscard]] int milliseconds_left() const {
    const auto left = std::clamp<Clock::duration>(end_ - Clock::now(), {}, std::chrono::hours(24));
    return static_cast<int>(std::chrono::ceil<Milliseconds>(left).count());
  }

 private:
  explicit Deadline(Clock::time_point end) : end_(end) {}
  Clock::time_point end_;
};

}  // namespace rdmadoctor
