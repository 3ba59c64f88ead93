#include "probes/traffic/layout.hpp"

#include <algorithm>
#include <bit>

namespace rdmadoctor {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t page_bytes = 4096;
constexpr std::uint64_t ring_bytes = 256U << 10U;  // stays in cache, as perftest's one buffer does

// Small messages are limited by the CPU, and a deeper queue lets them be posted in longer lists.
constexpr std::uint64_t default_depth(std::uint32_t size) {
  return size <= 1024 ? 256 : 128;
}

constexpr std::size_t whole_lines(std::size_t bytes) {
  return (bytes + cache_line - 1) / cache_line * cache_line;
}

void size_queues(const TestSpec& spec, Layout& layout) {
  // Adapters pin their queues too, so a small memlock limit means short ones.
  const auto affordable = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(spec.memory / 2048 / spec.qps, 8, default_depth(spec.size)));
  const bool receives = spec.op == Op::send && layout.has_sinks;
  if (spec.kind != TestKind::bandwidth) {
    layout.send_depth = std::min(affordable, 32U);
    layout.receive_depth = receives ? layout.send_depth : 0;
    return;
  }
  const auto depth = spec.depth != 0 ? spec.depth : affordable;
  layout.send_depth = layout.posts ? depth : 1;
  layout.receive_depth = receives ? std::max(4 * affordable, 2 * depth) : 0;
}

}  // namespace

Layout make_layout(const TestSpec& spec, Role role) {
  Layout layout;
  const bool both = spec.direction == Direction::both || spec.kind == TestKind::connect;
  const bool leads = (spec.direction == Direction::out) == (role == Role::initiator);
  layout.posts = both || leads;
  layout.serves = both || !leads;
  const bool round_trip = !is_stream(spec.kind) && spec.op != Op::read;
  layout.has_sources = spec.op == Op::read ? layout.serves : layout.posts;
  layout.has_sinks = round_trip || (spec.op == Op::read ? layout.posts : layout.serves);
  layout.control_bytes = whole_lines(2 * sizeof(std::uint64_t) * spec.qps);
  layout.headroom = spec.transport == Transport::ud ? cache_line : 0;
  layout.stride = layout.headroom + whole_lines(spec.size);
  layout.first_slot = layout.stride % page_bytes == 0 ? page_bytes : layout.control_bytes;
  if (spec.kind == TestKind::bandwidth) {
    const auto room = std::min(spec.memory / 4, ring_bytes);
    layout.slots = static_cast<std::uint32_t>(
        std::bit_floor(std::clamp<std::uint64_t>(room / layout.stride, 1, Layout::most_slots)));
  }
  size_queues(spec, layout);
  return layout;
}

}  // namespace rdmadoctor
