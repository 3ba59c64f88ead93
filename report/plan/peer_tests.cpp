#include "report/plan/peer_tests.hpp"

#include <bit>

#include "report/plan/test_specs.hpp"
#include "report/rules/path/thresholds.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

constexpr double seconds_per_measurement = 0.3;
constexpr std::uint32_t echo_size = 16U << 10U;  // several packets at any MTU

// Seven tries take about 0.9 s and 0.23 s.
constexpr std::uint8_t size_ack_timeout = 15;
constexpr std::uint8_t search_ack_timeout = 13;

class RailTests {
 public:
  RailTests(const Examination& local, const Examination& remote, const Rail& rail,
            const RunTest& run)
      : rail_(rail),
        run_(run),
        traffic_(local.options.traffic),
        maker_(
            traffic_, rail.local, rail.remote,
            memory_for_one_end(
                std::min(pinnable_bytes(local.machine), pinnable_bytes(remote.machine)), traffic_)),
        tries_cm_(reason_to_skip_cm(local, remote, rail).empty()) {}

  void climb() {
    const Connect way = maker_.plain(TestKind::connect, connect_test_size).connect;
    if (!connects(way)) {
      return;
    }
    auto measurements = maker_.measurements(seconds_per_measurement);
    // A small ping-pong comes before the sizes; one of the user's size must wait for them.
    const bool small =
        measurements[0].kind == TestKind::latency && measurements[0].size <= connect_test_size;
    if (small && !measure(measurements[0])) {
      return;
    }
    if (way != Connect::rsocket && !(test_sizes(Direction::out) && test_sizes(Direction::in))) {
      return;
    }
    if (std::all_of(measurements.begin() + (small ? 1 : 0), measurements.end(),
                    [&](auto& it) { return measure(it); })) {
      retest_if_doubtful();
      try_other_ways(way);
    }
  }

 private:
  TestRecord test(TestSpec spec) {
    if (safe_mtu_ && spec.connect == Connect::verbs) {
      spec.mtu = *safe_mtu_;
      spec.size = spec.transport == Transport::ud ? std::min(spec.size, spec.mtu) : spec.size;
    }
    return run_({spec, rail_.local, rail_.remote});
  }

  bool connects(Connect way) {
    TestSpec spec = maker_.plain(TestKind::connect, connect_test_size);
    spec.connect = way == Connect::rsocket ? Connect::cm : way;
    return test(spec).passed();
  }

  // After a failure, connecting again tells a path that has died from a test that failed.
  bool measure(const TestSpec& spec) {
    measured_.push_back(test(spec));
    if (!measured_.back().passed()) {
      connects(spec.connect);
    }
    return measured_.back().passed();
  }

  // A write has the largest header, so it is the first to be too big.
  bool passes(std::uint32_t size, Direction direction, std::uint8_t ack_timeout) {
    TestSpec spec = maker_.plain(TestKind::size, size);
    spec.op = spec.transport == Transport::rc ? Op::write : Op::send;
    spec.direction = direction;
    spec.ack_timeout = ack_timeout;
    return test(spec).passed();
  }

  bool test_sizes(Direction direction) {
    const std::uint32_t mtu =
        safe_mtu_.value_or(traffic_.mtu.value_or(std::min(rail_.local.mtu, rail_.remote.mtu)));
    std::uint32_t good = connect_test_size;
    for (const std::uint32_t size : {mtu / 4, mtu, 4 * mtu + 1}) {
      if (!passes(size, direction, size_ack_timeout) &&
          !passes(size, direction, size_ack_timeout)) {
        return passes(good, direction, size_ack_timeout) && size <= mtu &&
               work_around(good, size, direction);
      }
      good = size;
    }
    return true;
  }

  // Finds the largest size that passes; payloads are padded to four bytes. If a smaller MTU fits
  // within it, the remaining tests use that, which proves the diagnosis.
  bool work_around(std::uint32_t good, std::uint32_t bad, Direction direction) {
    while (bad - good > 4 && rail_.local.fabric != Fabric::iwarp) {
      const std::uint32_t middle = good + (bad - good) / 8 * 4;
      if (middle == good) {
        break;
      }
      (passes(middle, direction, search_ack_timeout) ? good : bad) = middle;
    }
    safe_mtu_ = std::bit_floor(good);
    return good >= 256 && maker_.plain(TestKind::size, 1).connect == Connect::verbs;
  }

  void retest_if_doubtful() {
    std::vector<const TestRecord*> records;
    records.reserve(measured_.size());
    for (const auto& record : measured_) {
      records.push_back(&record);
    }
    const bool lossy = loss_in(records).has_value();
    for (const auto& record : measured_) {
      if ((lossy && loss_events(record) > 0) || stall_in(record)) {
        TestSpec spec = record.plan.spec;
        spec.retest = true;
        spec.duration_ms = spec.duration_ms < 1000 ? 2 * spec.duration_ms : spec.duration_ms;
        test(spec);
      }
    }
  }

  bool echoes(Connect way) {
    TestSpec spec = maker_.plain(TestKind::transfer, echo_size);
    spec.connect = way;
    spec.iterations = 2;
    return test(spec).passed();
  }

  // rdma_cm chooses its own MTU, so behind a black hole only its connection is tried.
  void try_other_ways(Connect way) {
    if (tries_cm_ &&
        (way == Connect::cm || (connects(Connect::cm) && !safe_mtu_ && echoes(Connect::cm)))) {
      echoes(Connect::rsocket);
    }
  }

  const Rail& rail_;
  const RunTest& run_;
  const TrafficOptions& traffic_;
  SpecMaker maker_;
  bool tries_cm_;
  std::optional<std::uint32_t> safe_mtu_;
  std::vector<TestRecord> measured_;
};

}  // namespace

std::string reason_to_skip_cm(const Examination& local, const Examination& remote,
                              const Rail& rail) {
  const TrafficOptions& traffic = local.options.traffic;
  if (traffic.connect || traffic.transport == Transport::ud) {
    return traffic.connect ? "--connect names another way" : "--transport is ud";
  }
  if (rail.local.fabric == Fabric::efa) {
    return "EFA has no rdma_cm";
  }
  if (local.find("cm.unavailable") != nullptr || remote.find("cm.unavailable") != nullptr) {
    return "rdma_cm is not available at both ends";
  }
  return rail.local.ip && rail.remote.ip ? "" : "it needs an IPoIB address at both ends";
}

void run_rail_tests(const Examination& local, const Examination& remote, const Rail& rail,
                    const RunTest& run) {
  RailTests(local, remote, rail, run).climb();
}

}  // namespace rdmadoctor
