#pragma once

#include "probes/traffic/activity.hpp"
#include "probes/traffic/payload.hpp"

// What the two ends of a stream agree on.
namespace rdmadoctor {

// Warm-up carries another payload than the timed part, so that what is found in a slot afterwards
// shows that timed messages landed there, at no cost while the clock runs.
constexpr std::uint64_t warm_up_seed(std::uint32_t seed) {
  return std::uint64_t{seed} + 1;
}

inline void verify_sinks(const TestResources& resources, std::uint32_t seed, EndResult& result) {
  std::uint64_t intact = 0;
  std::uint64_t corrupt = 0;
  for (std::uint32_t slot = 0; slot < resources.layout().slots; ++slot) {
    const auto payload = resources.sink(slot);
    if (holds_payload(payload, seed)) {
      ++intact;
    } else if (!holds_payload(payload, warm_up_seed(seed)) &&
               std::ranges::any_of(payload, [](std::byte it) { return it != std::byte{0}; })) {
      ++corrupt;
    }
  }
  const bool may_be_lost = resources.spec().transport == Transport::ud;
  result.intact += intact;
  result.corrupt += intact + corrupt == 0 && !may_be_lost ? 1 : corrupt;
}

// For each lane, the receives that this end has ever posted; then a copy of the other end's.
inline std::uint64_t& credit_counter(const TestResources& resources, std::size_t index) {
  return reinterpret_cast<std::uint64_t*>(resources.control().data())[index];
}

}  // namespace rdmadoctor
