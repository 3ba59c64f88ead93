#pragma once

#include <cstdint>

#include "probes/facts/device.hpp"

namespace rdmadoctor {

// The port's own count of packets, in the busier direction; 0 if it has no such counter.
std::uint64_t packets_among(const Counters& counters);

}  // namespace rdmadoctor
