#include <fmt/format.h>

#include <algorithm>

#include "report/advice/advice.hpp"
#include "report/engine/test_result.hpp"
#include "report/engine/words.hpp"
#include "report/rules/kinds.hpp"
#include "report/rules/path/path_rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::limits_cpu(
    "limits.cpu", Layer::limits, "the process was paused for longer than the other end waits",
    "A CPU quota throttled it, it was stopped by a signal, or the machine was too busy to run it. "
    "The other end then gave up. This says nothing about RDMA or the network.",
    "Raise or remove the CPU limit, and run again.");

namespace {

Fault paused(const Machine& machine, std::string summary, std::string evidence) {
  Fault fault(
      &kinds::limits_cpu, Impact::failure, {}, std::move(summary), {std::move(evidence)},
      {{"host",
        "raise any CPU limit, and run again without stopping it, when the machine is less busy"}});
  if (const auto& limit = machine.cpu_limit; limit && limit->amount < 1) {
    fault.evidence.push_back(fmt::format("{} allows {:.2g} CPUs", limit->file, limit->amount));
    fault.fixes = {lift_cgroup_ceiling(
        machine, *limit, "docker's --cpus, a pod's limits.cpu or systemd's CPUQuota")};
  }
  return fault;
}

// What happened to the interface that had this address when the run began.
std::optional<Fault> change_of_interface(const Machine& before, const Machine& after,
                                         const Ip& ip) {
  const Netdev* was = before.network.holding(ip);
  if (was == nullptr || !was->up || !after.network.netdevs.known()) {
    return std::nullopt;
  }
  const Netdev* is = after.network.named(was->name);
  const auto name = shell_quote(was->name);
  if (is == nullptr || !is->up || (was->carrier && !is->carrier)) {
    const bool switched_off = is != nullptr && !is->up;
    return Fault(
        &kinds::link_down, Impact::failure, {},
        fmt::format("{}, on this machine, went down during the run", was->name),
        {fmt::format("it was up at the start, and now {}", is == nullptr ? "does not exist"
                                                           : switched_off
                                                               ? "is administratively down"
                                                               : "has no carrier")},
        {switched_off
             ? as_root("bring the interface up", {fmt::format("ip link set dev {} up", name)})
             : Fix("host", "check the cable, and the port at its other end", {"ethtool " + name})});
  }
  if (after.network.holding(ip) != nullptr) {
    return std::nullopt;
  }
  const int prefix = std::ranges::find(was->addresses, ip, &InterfaceAddress::ip)->prefix;
  return Fault(
      &kinds::gid_no_address, Impact::failure, {},
      fmt::format("{} was removed from {}, on this machine, during the run", ip.text(), was->name),
      {"the interface had that address at the start, and no longer has"},
      {as_root("add it again, and find what removed it, such as a DHCP client",
               {fmt::format("ip addr add {}/{} dev {}", ip.text(), prefix, name)})});
}

Fault port_went_down(const PortAddress& port, const char* where) {
  return Fault(
      &kinds::link_down, Impact::failure, {port.subject()},
      port.subject() + " went down during the run",
      {"it was active at the start, and was down after the test"},
      {Fix(where, "see its state, and check its interface and its cable", {"rdmadoctor link"})});
}

std::optional<Fault> change_of_port(const Machine& before, const Machine& after,
                                    const PortAddress& address) {
  const bool needs_ip = address.fabric != Fabric::infiniband && address.ip;
  if (auto fault = needs_ip ? change_of_interface(before, after, *address.ip) : std::nullopt) {
    fault->subjects = {address.subject()};
    return fault;
  }
  const Port* port = find_port(after, address);
  return port != nullptr && port->state == PortState::down
             ? std::optional(port_went_down(address, "host"))
             : std::nullopt;
}

}  // namespace

OwnEndFaults examine_own_end(const TwoEnds& ends, const std::vector<Rail>& rails,
                             const Facts& facts) {
  const PeerRun& peer = facts.peer.value();
  OwnEndFaults own{.explain_lost_connection =
                       ends.local.find(kinds::limits_descriptors) != nullptr};
  if (peer.failure && peer.paused_ms > 0) {
    own.explain_lost_connection = true;
    own.faults.push_back(paused(
        facts.machine, "this process was paused for so long that the server gave up",
        fmt::format("it sent nothing for {:.1f} s", static_cast<double>(peer.paused_ms) / 1000)));
  }
  if (!facts.afterwards) {
    return own;
  }
  for (const Rail& rail : rails) {
    if (auto fault = change_of_port(facts.machine, *facts.afterwards, rail.local)) {
      own.faults.push_back(std::move(*fault));
    }
  }
  if (auto fault =
          peer.failure && peer.seen_here
              ? change_of_interface(facts.machine, *facts.afterwards, peer.seen_here->client)
              : std::nullopt) {
    own.explain_lost_connection = true;
    if (std::ranges::none_of(
            rails, [&](const Rail& it) { return it.local.ip == peer.seen_here->client; })) {
      own.faults.push_back(std::move(*fault));
    }
  }
  return own;
}

Fault end_fault(const RailResults& results, const PathDiagnosis& diagnosis) {
  const char* where = diagnosis.at_peer ? "peer" : "host";
  if (diagnosis.obstacle == Obstacle::port_down) {
    return port_went_down(diagnosis.at_peer ? results.rail.remote : results.rail.local, where);
  }
  const TestRecord& record = *results.records.back();
  const auto throttled_us =
      (diagnosis.at_peer ? record.remote : record.local).throttled_us.value_or(0);
  Fault fault = paused(
      (diagnosis.at_peer ? results.ends.remote : results.ends.local).machine,
      fmt::format("a CPU quota paused the test for {} ms, so it timed out", throttled_us / 1000),
      describe_failed_test(record));
  fault.fixes[0].where = where;
  return fault;
}

const RuleSet own_end_rules({&kinds::limits_cpu});

}  // namespace rdmadoctor
