#pragma once

#include <algorithm>
#include <cstdint>

#include "probes/system/deadline.hpp"

namespace rdmadoctor {

struct Pace {
  std::uint32_t window = 0;  // messages in flight on each queue pair
  std::uint32_t list = 1;    // messages posted, and signalled, together
};

struct PaceLimits {
  std::uint32_t depth = 1;
  bool depth_was_asked = false;
  std::uint32_t longest_list = 1;
  std::uint32_t message_bytes = 0;
};

// A fast path gets the full depth and the longest lists. A slow one gets what it can deliver in a
// moment, so that a test ends on time and a gap between completions means a stall. A depth that the
// user asked for is given a longer moment.
inline Pace choose_pace(std::uint64_t completed, Clock::duration elapsed, PaceLimits limits) {
  const std::chrono::duration<double> time_in_flight =
      Milliseconds(limits.depth_was_asked ? 1000 : 120);
  constexpr std::chrono::duration<double> time_per_list = Milliseconds(15);
  const double least_window = limits.message_bytes > (1U << 20U) ? 1 : 4;
  const auto messages_in = [&](std::chrono::duration<double> span) {
    // The first messages may have left in a burst, so assume at most twice their number.
    const auto so_far = static_cast<double>(completed);
    return std::min(so_far * (span / std::max(elapsed, Clock::duration(1))), 2 * so_far);
  };
  const double depth = limits.depth;
  const double window = std::min(std::max(messages_in(time_in_flight), least_window), depth);
  const double list = std::min({messages_in(time_per_list), window / 4, 1.0 * limits.longest_list});
  return {static_cast<std::uint32_t>(window), std::max(static_cast<std::uint32_t>(list), 1U)};
}

}  // namespace rdmadoctor
