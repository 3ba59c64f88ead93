#include "report/plan/peer_tests.hpp"

#include <bit>
#include <cerrno>

#include "report/plan/test_specs.hpp"
#include "report/rules/path/addresses.hpp"
#include "report/rules/path/thresholds.hpp"

namespace rdmadoctor {
namespace {

constexpr double seconds_per_measurement = 0.3;
constexpr std::uint32_t transfer_size_for_cm = 16U << 10U;  // several packets at any MTU

// With seven retries, a lost packet fails a test after about 0.9 s and 0.23 s.
constexpr std::uint8_t size_ack_timeout = 15;
constexpr std::uint8_t search_ack_timeout = 13;

bool timed_out(const TestRecord& record) {
  const auto at = [](const EndResult& end) {
    return end.failure && end.failure->error == ETIMEDOUT;
  };
  return at(record.local) || at(record.remote);
}

class RailTests {
 public:
  RailTests(const TwoEnds& ends, const PeerRun& peer, const Rail& rail, const RunTest& run)
      : ends_(ends),
        peer_(peer),
        rail_(rail),
        run_(run),
        traffic_(ends.local.options.traffic),
        maker_(ends, rail),
        tries_cm_(reason_to_skip_cm(ends, rail).empty()) {}

  void run_all() {
    const Connect method = maker_.plain(TestKind::connect, connect_test_size).connect;
    if (!connects(method)) {
      return;
    }
    auto measurements = maker_.measurements(seconds_per_measurement);
    // The latency test runs before the size tests only if it is too small for the MTU to matter.
    const bool small =
        measurements[0].kind == TestKind::latency && measurements[0].size <= connect_test_size;
    if (small && !measure(measurements[0])) {
      return;
    }
    if (method != Connect::rsocket && !(test_sizes(Direction::out) && test_sizes(Direction::in))) {
      return;
    }
    if (std::all_of(measurements.begin() + (small ? 1 : 0), measurements.end(),
                    [&](auto& it) { return measure(it); })) {
      retest_loss_and_stalls();
      if (empty_messages_pass(method)) {
        test_cm_and_rsockets(method);
      }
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

  // rdma_cm sends a lost request again only after longer than we wait, so it gets a second try.
  bool passes_in_time(TestSpec spec) {
    const TestRecord record = test(spec);
    spec.retest = true;
    return record.passed() ||
           (spec.connect != Connect::verbs && timed_out(record) && test(spec).passed());
  }

  bool connects(Connect method) {
    TestSpec spec = maker_.plain(TestKind::connect, connect_test_size);
    spec.connect = method == Connect::rsocket ? Connect::cm : method;
    return passes_in_time(spec);
  }

  bool empty_messages_pass(Connect method) {
    TestSpec spec = maker_.plain(TestKind::connect, connect_test_size);
    spec.empty_first =
        peer_.tests_empty_messages && method == Connect::verbs && spec.transport == Transport::rc;
    if (!spec.empty_first || test(spec).passed()) {
      return true;
    }
    connects(method);
    return false;
  }

  // After a failure, connecting again shows whether the whole path has gone down, and a test with
  // the default load whether this one asked too much of it.
  bool measure(const TestSpec& spec) {
    TestRecord record = test(spec);
    if (record.passed()) {
      measured_.push_back(record);
      const auto wider = with_more_queue_pairs(record, ends_.local, ends_.remote.machine);
      record = wider ? test(*wider) : record;
    }
    if (record.passed()) {
      return true;
    }
    TestSpec lighter = with_default_load(spec);
    lighter.retest = true;
    const bool was_heavy = lighter.size != spec.size || record.plan.spec.qps > 1 || spec.depth != 0;
    return connects(spec.connect) && was_heavy && timed_out(record) && test(lighter).passed();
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
               find_smaller_mtu(good, size, direction);
      }
      good = size;
    }
    return true;
  }

  // Finds the largest size that passes; payloads are padded to four bytes. If a smaller MTU fits
  // within it, the remaining tests use that, which proves the diagnosis.
  bool find_smaller_mtu(std::uint32_t good, std::uint32_t bad, Direction direction) {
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

  void retest_loss_and_stalls() {
    const bool lossy = loss_in(pointers_to(measured_)).has_value();
    for (const auto& record : measured_) {
      if ((lossy && loss_events(record) > 0) || stall_in(record)) {
        // Many queue pairs or a deep queue can cause loss by themselves.
        TestSpec spec = with_default_load(record.plan.spec);
        spec.retest = true;
        spec.duration_ms = spec.duration_ms < 1000 ? 2 * spec.duration_ms : spec.duration_ms;
        test(spec);
      }
    }
  }

  bool transfers(Connect method) {
    TestSpec spec = maker_.plain(TestKind::transfer, transfer_size_for_cm);
    spec.connect = method;
    spec.iterations = 2;
    return passes_in_time(spec);
  }

  // rdma_cm chooses its own MTU, so if large packets are dropped, only its connection is tested.
  void test_cm_and_rsockets(Connect method) {
    if (tries_cm_ && (method == Connect::cm ||
                      (connects(Connect::cm) && !safe_mtu_ && transfers(Connect::cm)))) {
      transfers(Connect::rsocket);
    }
  }

  const TwoEnds& ends_;
  const PeerRun& peer_;
  const Rail& rail_;
  const RunTest& run_;
  const TrafficOptions& traffic_;
  SpecMaker maker_;
  bool tries_cm_;
  std::optional<std::uint32_t> safe_mtu_;
  std::vector<TestRecord> measured_;
};

}  // namespace

void run_rail_tests(const TwoEnds& ends, const PeerRun& peer, const Rail& rail,
                    const RunTest& run) {
  const TrafficOptions& traffic = ends.local.options.traffic;
  if (allows_mtu(rail.local, traffic) && allows_mtu(rail.remote, traffic)) {
    RailTests(ends, peer, rail, run).run_all();
  }
}

}  // namespace rdmadoctor
