#pragma once

#include "probes/facts/traffic.hpp"

namespace rdmadoctor {

enum class Role { initiator, responder };

// One end's part in a test, and the memory and queue depths that it needs. The buffer holds a
// control area, then the source slots that data is sent from, then the sink slots that it lands in.
struct Layout {
  static constexpr std::uint32_t most_slots = 64;
  static constexpr std::uint32_t grh_bytes = 40;

  bool posts = false;   // starts transfers
  bool serves = false;  // is the target of the other end's transfers
  std::size_t control_bytes = 0;
  std::size_t first_slot = 0;  // after the control area, and aligned to a page for large messages
  std::size_t headroom = 0;    // room for a UD message's GRH before each payload
  std::size_t stride = 0;
  std::uint32_t slots = 1;  // a power of two, the same at both ends
  bool has_sources = false;
  bool has_sinks = false;
  std::uint32_t send_depth = 1;
  std::uint32_t receive_depth = 0;

  [[nodiscard]] std::size_t source_offset(std::size_t slot) const {
    return first_slot + (slot % slots) * stride + headroom;
  }
  [[nodiscard]] std::size_t sink_offset(std::size_t slot) const {
    return source_offset(slot) + (has_sources ? slots * stride : 0);
  }
  [[nodiscard]] std::size_t bytes() const {
    return first_slot + ((has_sources ? 1 : 0) + (has_sinks ? 1 : 0)) * (slots * stride);
  }
};

Layout make_layout(const TestSpec& spec, Role role);

constexpr bool is_stream(TestKind kind) {
  return kind == TestKind::bandwidth || kind == TestKind::size;
}

}  // namespace rdmadoctor
