#pragma once

#include "probes/traffic/activity.hpp"
#include "probes/traffic/payload.hpp"

// The conventions that StreamSender and StreamSink share.
namespace rdmadoctor {

// Warm-up uses a different payload from the timed phase. A slot's contents afterwards thus show
// that timed messages landed there, without any check while the clock runs.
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

// The control area has, for each QP, the number of receives that this end has ever posted. A copy
// of the other end's numbers follows, which an RDMA read refreshes.
inline std::uint64_t& credit_counter(const TestResources& resources, std::size_t index) {
  return reinterpret_cast<std::uint64_t*>(resources.control().data())[index];
}

}  // namespace rdmadoctor
