#pragma once

#include "probes/base/text.hpp"
#include "probes/facts/traffic.hpp"

// The thresholds for loss and stalls, which docs/peer.md states.
namespace rdmadoctor {

struct Loss {
  std::uint64_t events = 0;
  std::uint64_t packets = 0;
  Counters local;
  Counters remote;
};

// The retransmissions and sequence errors of a test. If both ends count them, the smaller count.
std::uint64_t loss_events(const TestRecord& record);

// The loss in these tests together; nothing if it is below the threshold.
std::optional<Loss> loss_in(const Records& records);

struct Stall {
  double gap_ms = 0;
  double usual_ms = 0;
};

std::optional<Stall> stall_in(const TestRecord& record);

}  // namespace rdmadoctor
