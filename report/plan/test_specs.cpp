#include "report/plan/test_specs.hpp"

#include <bit>
#include <cmath>

#include "report/engine/test_result.hpp"
#include "report/rules/host/limits.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint32_t latency_size = 2;
constexpr std::uint32_t bandwidth_size = 64U << 10U;
constexpr std::uint32_t largest_swept = 1U << 20U;
constexpr std::uint64_t usual_memory = 4U << 20U;
constexpr std::uint64_t least_memory_for_more_qps = 512U << 10U;
constexpr std::uint64_t overhead = 4096;  // the control area, and rounding to pages

}  // namespace

// Half of the limit is left for what an adapter pins for its queues.
std::uint64_t memory_for_one_end(std::uint64_t pinnable, const TrafficOptions& traffic) {
  const auto wanted =
      std::max(usual_memory, 2 * std::uint64_t{traffic.size.value_or(0)} + overhead);
  return std::min(wanted, pinnable / 2);
}

TestSpec with_default_load(TestSpec spec) {
  spec.size = std::min(spec.size, bandwidth_size);
  spec.qps = 1;
  spec.depth = 0;
  return spec;
}

std::optional<TestSpec> with_more_queue_pairs(const TestRecord& record, const Assessment& local,
                                              const Machine& remote) {
  constexpr std::uint32_t more_queue_pairs = 8;
  constexpr double good_share = 0.8;
  const auto& [spec, ours, theirs] = record.plan;
  const TrafficOptions& traffic = local.options.traffic;
  const auto rate = std::min(line_rate(local.machine, ours), line_rate(remote, theirs));
  // Small messages are limited by the CPU, and a tight limit might refuse more queue pairs.
  if (!record.passed() || !rate || spec.kind != TestKind::bandwidth || traffic.qps ||
      traffic.depth || traffic.sweep || spec.size < bandwidth_size ||
      spec.connect == Connect::rsocket || spec.memory < least_memory_for_more_qps ||
      !local.machine.cgroup_limits.empty() || !remote.cgroup_limits.empty()) {
    return std::nullopt;
  }
  const double reached = summarise(record, local.machine).gbit_per_s.value_or(0) /
                         (spec.direction == Direction::both ? 2 : 1);
  TestSpec wider = spec;
  wider.qps = more_queue_pairs;
  const bool on_bond = find_port(local.machine, ours)->bond || find_port(remote, theirs)->bond;
  return on_bond || *rate >= 800 || reached < good_share * *rate ? std::optional(wider)
                                                                 : std::nullopt;
}

SpecMaker::SpecMaker(const TrafficOptions& traffic, const PortAddress& local,
                     const PortAddress& remote, std::uint64_t memory)
    : traffic_(traffic),
      base_{.connect = local.fabric == Fabric::iwarp ? Connect::cm : Connect::verbs,
            .transport = local.fabric == Fabric::efa ? Transport::ud
                                                     : traffic.transport.value_or(Transport::rc),
            .inline_size = traffic.inline_size,
            .mtu = traffic.mtu.value_or(0),
            .sl = static_cast<std::uint8_t>(traffic.sl.value_or(0)),
            .tclass = static_cast<std::uint8_t>(traffic.tclass.value_or(0)),
            .memory = memory},
      largest_(static_cast<std::uint32_t>(
          std::clamp<std::uint64_t>((std::max(memory, overhead) - overhead) / 2, 64, 1U << 31U))) {
  if (traffic.connect.value_or(Connect::verbs) != Connect::verbs) {
    base_.connect = traffic.connect.value_or(Connect::verbs);
  }
  if (base_.transport == Transport::ud) {
    largest_ =
        std::min<std::uint32_t>(largest_, traffic.mtu.value_or(std::min(local.mtu, remote.mtu)));
  }
}

SpecMaker::SpecMaker(const TwoEnds& ends, const Rail& rail)
    : SpecMaker(ends.local.options.traffic, rail.local, rail.remote,
                memory_for_one_end(std::min(pinnable_bytes(ends.local.machine),
                                            pinnable_bytes(ends.remote.machine)),
                                   ends.local.options.traffic)) {}

TestSpec SpecMaker::plain(TestKind kind, std::uint32_t size) const {
  TestSpec spec = base_;
  spec.kind = kind;
  spec.size = size <= largest_ ? size : std::bit_floor(largest_);
  spec.iterations = 1;
  return spec;
}

TestSpec SpecMaker::measurement(TestKind kind, Op op, std::uint32_t size, double seconds) const {
  TestSpec spec = plain(kind, size);
  spec.op = op;
  spec.iterations = traffic_.iterations.value_or(0);
  spec.duration_ms = static_cast<std::uint32_t>(
      std::ceil(1000 * traffic_.duration_s.value_or(traffic_.iterations ? 0 : seconds)));
  if (kind == TestKind::bandwidth) {
    spec.depth = traffic_.depth.value_or(0);
    spec.qps = traffic_.qps.value_or(1);
    spec.direction = traffic_.bidirectional ? Direction::both : Direction::out;
  }
  return spec;
}

std::vector<TestSpec> SpecMaker::measurements(double default_seconds) const {
  const bool only_sends = base_.transport == Transport::ud || base_.connect == Connect::rsocket;
  const Op latency_op = only_sends ? Op::send : traffic_.op.value_or(Op::send);
  std::vector<Op> stream_ops{Op::write, Op::read, Op::send};
  if (only_sends || traffic_.op || traffic_.sweep) {
    stream_ops = {only_sends ? Op::send : traffic_.op.value_or(Op::write)};
  }
  std::vector<TestSpec> specs;
  const auto add = [&](TestKind kind, Op op, std::uint32_t usual_size) {
    if (traffic_.only.value_or(kind) != kind) {
      return;
    }
    if (!traffic_.sweep) {
      specs.push_back(measurement(kind, op, traffic_.size.value_or(usual_size), default_seconds));
      return;
    }
    const std::uint64_t last = std::min(traffic_.size.value_or(largest_swept), largest_);
    for (auto size = std::min<std::uint64_t>(2, last); size <= last; size *= 2) {
      specs.push_back(measurement(kind, op, static_cast<std::uint32_t>(size), default_seconds / 2));
    }
  };
  add(TestKind::latency, latency_op, latency_size);
  for (const Op op : stream_ops) {
    add(TestKind::bandwidth, op, bandwidth_size);
  }
  return specs;
}

}  // namespace rdmadoctor
