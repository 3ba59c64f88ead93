#include "report/rules/path/thresholds.hpp"

#include "report/rules/host/loss_counters.hpp"

namespace rdmadoctor {
namespace {

constexpr double shortest_stall_ms = 20;
constexpr double shortest_unexplained_software_stall_ms = 150;
constexpr double times_the_usual = 10;

Counters losses_at(const EndResult& end) {
  return losses_among(end.counter_increases.value_or(Counters()));
}

// The port's error counters include other programs' traffic, so its packet count is used if larger.
std::uint64_t packets_in(const TestRecord& record) {
  const std::uint64_t mtu = std::max(record.local.mtu, 256U);
  std::uint64_t packets =
      (record.local.sent + record.remote.sent) * ((record.plan.spec.size + mtu - 1) / mtu);
  for (const EndResult* end : {&record.local, &record.remote}) {
    packets = std::max(packets, packets_among(end->counter_increases.value_or(Counters())));
  }
  return packets;
}

void add_into(Counters& total, const Counters& more) {
  for (const auto& [name, increase] : more) {
    total[name] += increase;
  }
}

}  // namespace

std::uint64_t loss_events(const TestRecord& record) {
  const auto local = largest_count(losses_at(record.local));
  const auto remote = largest_count(losses_at(record.remote));
  const bool both_count = record.local.counter_increases && record.remote.counter_increases;
  return both_count ? std::min(local, remote) : std::max(local, remote);
}

std::optional<Loss> loss_in(const Records& records) {
  Loss loss;
  for (const TestRecord* record : records) {
    loss.events += loss_events(*record);
    loss.packets += packets_in(*record);
    add_into(loss.local, losses_at(record->local));
    add_into(loss.remote, losses_at(record->remote));
  }
  return is_enough_loss(loss.events, loss.packets) ? std::optional(loss) : std::nullopt;
}

std::optional<Stall> stall_in(const TestRecord& record) {
  const EndResult& timer =
      record.local.longest_gap_ns >= record.remote.longest_gap_ns ? record.local : record.remote;
  if (!record.passed() || timer.timed == 0) {
    return std::nullopt;
  }
  // Several queue pairs progress side by side, and so may all complete at once.
  const auto usual_ns = timer.round_trips ? timer.round_trips->p50
                                          : timer.elapsed_ns / timer.timed * record.plan.spec.qps;
  const Stall stall{static_cast<double>(timer.longest_gap_ns) / 1e6,
                    static_cast<double>(usual_ns) / 1e6};
  // A software device shares the CPUs, so it pauses whenever the machine is busy.
  const auto throttled_ms =
      static_cast<double>(
          std::max(record.local.throttled_us, record.remote.throttled_us).value_or(0)) /
      1e3;
  const bool is_normal = (record.plan.local.software || record.plan.remote.software) &&
                         stall.gap_ms < shortest_unexplained_software_stall_ms &&
                         throttled_ms < stall.gap_ms / 2;
  const bool long_enough =
      stall.gap_ms >= std::max(shortest_stall_ms, times_the_usual * stall.usual_ms);
  return long_enough && !is_normal ? std::optional(stall) : std::nullopt;
}

}  // namespace rdmadoctor
