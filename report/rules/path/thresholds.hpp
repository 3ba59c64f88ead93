#pragma once

#include "probes/base/text.hpp"
#include "probes/facts/traffic.hpp"

// The thresholds for loss and stalls, which docs/peer.md states.
namespace rdmadoctor {

using Records = std::vector<const TestRecord*>;

struct Loss {
  std::uint64_t events = 0;
  std::uint64_t packets = 0;
  Counters local;
  Counters remote;
};

// Retransmissions and sequence errors that both ends' counters bear out.
std::uint64_t loss_events(const TestRecord& record);

// Over these tests together; nothing if it is below the threshold.
std::optional<Loss> loss_in(const Records& records);

struct Stall {
  double gap_ms = 0;
  double usual_ms = 0;
};

std::optional<Stall> stall_in(const TestRecord& record);

}  // namespace rdmadoctor
