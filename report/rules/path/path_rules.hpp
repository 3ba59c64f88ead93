#pragma once

#include "report/rules/path/diagnosis.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {

// One rail and its tests, with what the rules of `peer` need to describe them.
struct RailResults {
  const TwoEnds& ends;
  const Rail& rail;
  Records records;

  [[nodiscard]] Fault fault(const FindingKind& kind, Impact impact, std::string summary,
                            Strings evidence, Fixes fixes) const {
    return Fault(&kind, impact, {rail.local.subject()}, std::move(summary), std::move(evidence),
                 std::move(fixes));
  }
  [[nodiscard]] std::string both_ports() const {
    return fmt::format("{} and the peer's {}", rail.local.subject(), rail.remote.subject());
  }
  [[nodiscard]] Netdev netdev(bool here) const {
    const Network& network = (here ? ends.local : ends.remote).machine.network;
    const Netdev* found = network.numbered((here ? rail.local : rail.remote).ifindex);
    return found != nullptr ? *found : Netdev{"INTERFACE"};
  }
  [[nodiscard]] std::string quoted_netdev(bool here) const {
    return shell_quote(netdev(here).name);
  }
};

// Why the TCP connection to `serve` failed, if it did.
void examine_control(const MachineView& host, const PeerRun& peer, Results& out);
// Why some of our usable ports are in no rail, if any are not.
std::optional<Fault> pairing_fault(const TwoEnds& ends, const std::vector<Rail>& rails);
// Returns whether the MTU explains the diagnosis's failure.
bool examine_mtu(const RailResults& results, const PathDiagnosis& diagnosis, Results& out);
void examine_failures(const RailResults& results, Results& out);
void examine_loss_and_stalls(const RailResults& results, Results& out);

// The checks of `peer`: the control connection, and then each kind of test.
std::vector<Check> step_checks(const TwoEnds& ends, const std::vector<Rail>& rails,
                               const PeerRun& peer, const std::vector<TestRecord>& tests);

inline std::string counters_text(const Counters& counters) {
  return counters.empty() ? "none rose" : increases_listing(counters);
}

}  // namespace rdmadoctor
