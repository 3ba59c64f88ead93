#pragma once

#include "probes/facts/counters.hpp"
#include "probes/facts/device.hpp"

namespace rdmadoctor {

// Keeps only the counters of retransmissions and sequence errors.
Counters losses_among(Counters counters);

// One lost packet raises several counters, so the largest of them is taken as the number of losses.
std::uint64_t largest_count(const Counters& counters);

bool is_enough_loss(std::uint64_t events, std::uint64_t packets);

}  // namespace rdmadoctor
