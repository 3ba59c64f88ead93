#include <bit>
#include <utility>

#include "report/engine/test_result.hpp"
#include "report/rules/path/path_rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::path_mtu(
    "path.mtu", Layer::path, "large packets are dropped on the way",
    "Both ends use a larger MTU than a hop between them passes. RDMA neither fragments nor "
    "discovers the path MTU, so programs connect, pass small messages, and hang on the first large "
    "one.",
    "Raise the MTU of the hops between, or lower that of both interfaces.");

const FindingKind kinds::path_mtu_mismatch(
    "path.mtu-mismatch", Layer::path, "the two ends have different MTUs",
    "Programs that agree on the smaller one work. Others, and rdma_cm from the end with the larger "
    "one, send packets that the other end cannot take. It is a failure if a test failed because of "
    "it.",
    "Set the same MTU on both interfaces.");

namespace {

Fix set_mtu(const RailResults& results, bool here, std::string text, int mtu) {
  return Fix(here ? "host" : "peer", std::move(text),
             {fmt::format("ip link set dev {} mtu {}", results.quoted_netdev(here), mtu)}, true);
}

std::string interface_mtus(const RailResults& results) {
  return fmt::format("the interfaces have MTU {} here and {} there", results.netdev(true).mtu,
                     results.netdev(false).mtu);
}

Fault small_mtu_on_path(const RailResults& results, const SizeLimit& limit) {
  const PortAddress& local = results.rail.local;
  const int packet = static_cast<int>(std::min(limit.passes, 1U << 16U)) +
                     (local.ip && local.ip->is_v4() ? 60 : 80);
  Strings evidence{fmt::format("{} the peer, {} bytes pass and {} do not",
                               limit.direction == Direction::in ? "from" : "towards", limit.passes,
                               limit.fails)};
  Fixes fixes{raise_path_mtu()};
  if (local.fabric == Fabric::roce) {
    evidence.push_back(fmt::format("so a switch or router passes IP packets of {} bytes; {}",
                                   packet, interface_mtus(results)));
    fixes.push_back(set_mtu(results, true, "or lower the MTU here", packet));
    fixes.push_back(set_mtu(results, false, "and on the peer", packet));
  }
  if (std::ranges::any_of(results.records, [](auto* it) {
        return it->plan.spec.kind == TestKind::bandwidth && it->passed();
      })) {
    evidence.push_back(
        fmt::format("with an RDMA MTU of {}, transfers work", std::bit_floor(limit.passes)));
  }
  return results.fault(kinds::path_mtu, Impact::failure,
                       "large packets are dropped between " + results.both_ports(), evidence,
                       fixes);
}

}  // namespace

bool examine_mtu(const RailResults& results, const PathDiagnosis& diagnosis, PathFindings& out) {
  const auto& [local, remote, reach] = results.rail;
  if (diagnosis.size_limit) {
    out.add(small_mtu_on_path(results, *diagnosis.size_limit));
  }
  if (local.fabric != Fabric::roce || local.mtu == remote.mtu) {
    return false;
  }
  // Our own verbs tests agree on the smaller MTU, but rdma_cm does not. Old SoftRoCE then corrupts
  // the packets that are too large, instead of refusing them.
  const TestRecord* failure = diagnosis.failure;
  const bool is_cause = failure != nullptr && failure->local.was_connected() &&
                        failure->plan.spec.connect != Connect::verbs &&
                        std::cmp_greater(failure->plan.spec.size, std::min(local.mtu, remote.mtu));
  const bool larger_here = local.mtu > remote.mtu;
  out.add(results.fault(
      kinds::path_mtu_mismatch, is_cause ? Impact::failure : Impact::warning,
      fmt::format("{} has an RDMA MTU of {}, and the peer {}", local.subject(), local.mtu,
                  remote.mtu),
      {interface_mtus(results), is_cause ? describe_failed_test(*failure)
                                         : "programs that do not agree on the smaller one hang on "
                                           "large messages, as rdma_cm does from the larger end"},
      {set_mtu(results, larger_here, "use the same MTU at both ends",
               results.netdev(!larger_here).mtu)}));
  return is_cause;
}

const RuleSet path_mtu_rules({&kinds::path_mtu, &kinds::path_mtu_mismatch});

}  // namespace rdmadoctor
