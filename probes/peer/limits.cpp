#include "probes/peer/limits.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor::limits {
namespace {

struct Bound {
  const char* what;
  std::uint64_t value;
  std::uint64_t least;
  std::uint64_t most;
};

bool is_one_host(const Ip& ip) {
  return !ip.is_zero() && !ip.is_multicast();
}

bool is_a_known_test(const TestSpec& spec) {
  const bool stream = spec.kind == TestKind::bandwidth || spec.kind == TestKind::size;
  const bool only_sends = spec.kind == TestKind::connect || spec.transport == Transport::ud ||
                          spec.connect == Connect::rsocket;
  const bool rsocket_can = spec.direction == Direction::out && spec.kind != TestKind::connect &&
                           spec.kind != TestKind::size;
  const bool from_later_release = spec.kind == TestKind::unknown || spec.op == Op::unknown ||
                                  spec.connect == Connect::unknown ||
                                  spec.transport == Transport::unknown ||
                                  spec.direction == Direction::unknown;
  return !from_later_release && (!only_sends || spec.op == Op::send) &&
         (stream || spec.direction == Direction::out) &&
         (spec.transport == Transport::rc || spec.connect == Connect::verbs) &&
         (spec.connect != Connect::rsocket || rsocket_can) &&
         (!spec.empty_first || (spec.kind == TestKind::connect && spec.transport == Transport::rc));
}

}  // namespace

std::string reason_to_refuse(const TestPlan& plan) {
  const TestSpec& spec = plan.spec;
  const bool is_connect_test = spec.kind == TestKind::connect;
  const bool measured = is_measurement(spec.kind);
  const std::array bounds{
      Bound{"the message size", spec.size, is_connect_test ? connect_test_size : 1,
            is_connect_test ? connect_test_size : message_size},
      Bound{"the duration in ms", spec.duration_ms, measured ? 1U : 0U, measured ? duration_ms : 0},
      Bound{"the number of messages", spec.iterations, measured ? 0U : 1U, measured ? ~0ULL : 16},
      Bound{"the number of queue pairs", spec.qps, 1,
            spec.kind == TestKind::bandwidth ? queue_pairs : 1},
      Bound{"the depth", spec.depth, 0, depth},
      Bound{"the depth times the queue pairs", std::uint64_t{spec.depth} * spec.qps, 0,
            requests_in_all},
      Bound{"the inline size", spec.inline_size.value_or(0), 0, 4096},
      Bound{"the MTU", spec.mtu, 0, 4096},
      Bound{"the service level", spec.sl, 0, 15},
      Bound{"the ACK timeout", spec.ack_timeout, 10, 18},
      Bound{"the timeout in ms (patience_ms)", spec.patience_ms, 100, 5000},
  };
  for (const auto& [what, value, least, most] : bounds) {
    if (value < least || value > most) {
      return fmt::format("{} is {}, and must be from {} to {}", what, value, least, most);
    }
  }
  if (!is_a_known_test(spec)) {
    return "that combination of kind, operation and transport is not a test";
  }
  constexpr int first_multicast_lid = 0xc000;
  const PortAddress& client = plan.local;
  if ((client.gid && !is_one_host(client.gid->address)) ||
      (client.ip && !is_one_host(*client.ip)) || client.lid < 0 ||
      client.lid >= first_multicast_lid) {
    return "the client's address is not that of one host";
  }
  return {};
}

}  // namespace rdmadoctor::limits
