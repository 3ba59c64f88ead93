#pragma once

#include <span>

#include "probes/facts/drivers.hpp"
#include "probes/facts/network.hpp"

namespace rdmadoctor {

// `connect` exchanges one small message each way; `transfer` is a few verified round trips;
// `size` is one verified message in one direction.
RDMADOCTOR_ENUM(TestKind, unknown, connect, transfer, size, latency, bandwidth);
constexpr bool is_measurement(TestKind kind) {
  return kind == TestKind::latency || kind == TestKind::bandwidth;
}

RDMADOCTOR_ENUM(Op, unknown, send, write, read);

RDMADOCTOR_ENUM(Connect, unknown, verbs, cm, rsocket);

RDMADOCTOR_ENUM(Transport, unknown, rc, ud);

// Who posts the work: the end that asked for the test (`out`), the other, or both.
RDMADOCTOR_ENUM(Direction, unknown, out, in, both);

constexpr std::uint32_t connect_test_size = 16;  // of the message in a `connect` test

struct TestSpec {
  TestKind kind = TestKind::connect;
  Op op = Op::send;
  Connect connect = Connect::verbs;
  Transport transport = Transport::rc;
  Direction direction = Direction::out;
  std::uint32_t size = 0;
  std::uint64_t iterations = 0;  // 0: until the duration is over
  std::uint32_t duration_ms = 0;
  std::uint32_t depth = 0;  // 0: chosen during warm-up
  std::uint32_t qps = 1;
  std::optional<std::uint32_t> inline_size;  // absent: as much as the device grants
  std::uint32_t mtu = 0;                     // 0: the smaller of the two ports'
  std::uint8_t sl = 0;
  std::uint8_t tclass = 0;
  std::uint8_t ack_timeout = 16;     // 4.096 us x 2^n
  std::uint32_t patience_ms = 4000;  // the longest wait without progress
  std::uint64_t memory = 0;          // what each end may pin for buffers
  bool retest = false;
  bool empty_first = false;  // in a `connect` test, messages of length 0 go before the other
  RDMADOCTOR_FIELDS(kind, op, connect, transport, direction, size, iterations, duration_ms, depth,
                    qps, inline_size, mtu, sl, tclass, ack_timeout, patience_ms, memory, retest,
                    empty_first)

  // Large messages and many queue pairs take long to complete on a slow link, so every limit on the
  // time of this test is extended by this much. It is 0 for the default sizes.
  [[nodiscard]] std::uint32_t extra_time_ms() const {
    constexpr std::uint64_t least_bytes_per_ms = 25;
    constexpr std::uint64_t most_ms = 300'000;
    const auto needed = std::uint64_t{size} * qps / least_bytes_per_ms;
    return needed > patience_ms ? static_cast<std::uint32_t>(std::min(needed, most_ms)) : 0;
  }
};

// One end of a path.
struct PortAddress {
  std::string device;
  int port = 1;
  Fabric fabric = Fabric::unknown;
  std::optional<Gid> gid;
  int lid = 0;
  int pkey_index = 0;
  int mtu = 0;
  bool needs_grh = false;
  std::optional<Ip> ip;  // for rdma_cm
  int ifindex = 0;       // the scope of a link-local `ip`
  bool software = false;
  RDMADOCTOR_FIELDS(device, port, fabric, gid, lid, pkey_index, mtu, needs_grh, ip, ifindex,
                    software)

  [[nodiscard]] std::string subject() const { return device + "/" + std::to_string(port); }
};

struct HistogramBin {
  std::uint64_t below_ns = 0;
  std::uint64_t count = 0;
  RDMADOCTOR_FIELDS(below_ns, count)
};

// Whole round trips, in nanoseconds.
struct RoundTrips {
  std::uint64_t min = 0;
  std::uint64_t p50 = 0;
  std::uint64_t p99 = 0;
  std::uint64_t p999 = 0;
  std::uint64_t max = 0;
  std::uint64_t mean = 0;
  std::vector<HistogramBin> histogram;
  RDMADOCTOR_FIELDS(min, p50, p99, p999, max, mean, histogram)
};

// How an end waits for completions.
RDMADOCTOR_ENUM(Waiting, unknown, sleep, yield, spin);

// How far an end got.
RDMADOCTOR_ENUM(Stage, unknown, prepare, connect, run, done);

// What one end of a test saw.
struct EndResult {
  Stage stage = Stage::prepare;
  std::optional<Failure> failure;
  std::optional<Incident> incident;
  std::uint64_t sent = 0;   // messages completed, warm-up included
  std::uint64_t timed = 0;  // those of `sent` that fell within `elapsed_ns`
  std::uint64_t elapsed_ns = 0;
  std::optional<std::uint64_t> received;  // absent where arrival makes no completion
  std::uint64_t intact = 0;               // payloads compared and found right
  std::uint64_t corrupt = 0;
  std::optional<RoundTrips> round_trips;
  std::uint64_t longest_gap_ns = 0;
  std::uint32_t depth = 0;
  std::uint32_t inline_size = 0;
  std::uint32_t mtu = 0;
  Waiting waiting = Waiting::sleep;
  std::optional<Counters> counter_increases;  // absent where the driver counts nothing
  std::optional<std::uint64_t> throttled_us;
  std::optional<Route> route;  // to the other end, after a failure to connect
  // After a failure: the state of the port, and whether this machine's firewall refuses to send to
  // the other end's UDP port 4791, which matters only to SoftRoCE.
  std::optional<PortState> port_state;
  bool output_filtered = false;
  RDMADOCTOR_FIELDS(stage, failure, incident, sent, timed, elapsed_ns, received, intact, corrupt,
                    round_trips, longest_gap_ns, depth, inline_size, mtu, waiting,
                    counter_increases, throttled_us, route, port_state, output_filtered)

  [[nodiscard]] bool failed() const { return failure || incident; }
  [[nodiscard]] bool was_connected() const { return stage == Stage::run || stage == Stage::done; }
};

struct TestPlan {
  TestSpec spec;
  PortAddress local;
  PortAddress remote;
  RDMADOCTOR_FIELDS(spec, local, remote)
};

struct TestRecord {
  TestPlan plan;
  EndResult local;
  EndResult remote;
  RDMADOCTOR_FIELDS(plan, local, remote)

  [[nodiscard]] bool corrupt() const { return local.corrupt + remote.corrupt > 0; }
  [[nodiscard]] bool passed() const {
    return !local.failed() && !remote.failed() && !corrupt() && local.intact + remote.intact > 0;
  }
};

using Records = std::vector<const TestRecord*>;

inline Records pointers_to(std::span<const TestRecord> tests) {
  Records records;
  std::ranges::transform(tests, std::back_inserter(records), [](auto& it) { return &it; });
  return records;
}

}  // namespace rdmadoctor
