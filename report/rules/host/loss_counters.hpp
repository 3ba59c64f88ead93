#pragma once

#include "probes/facts/device.hpp"

namespace rdmadoctor {

// The counters of retransmissions and sequence errors among these.
Counters losses_among(Counters counters);

// One lost packet moves several counters, so the largest stands for them all.
std::uint64_t largest_count(const Counters& counters);

// What the port itself counted; 0 if it counts none.
std::uint64_t packets_among(const Counters& counters);

bool is_enough_loss(std::uint64_t events, std::uint64_t packets);

}  // namespace rdmadoctor
