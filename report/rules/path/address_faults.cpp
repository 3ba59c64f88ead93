#include <fmt/format.h>

#include <algorithm>

#include "report/advice/advice.hpp"
#include "report/engine/test_result.hpp"
#include "report/engine/words.hpp"
#include "report/rules/kinds.hpp"
#include "report/rules/path/addresses.hpp"
#include "report/rules/path/path_rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::path_same_address(
    "path.same-address", Layer::path, "both ends have the same RDMA address",
    "A packet for an address that this machine has never leaves it. Cloned machines and separate "
    "cloud networks often have equal addresses, and so have interfaces that are private to each "
    "host.",
    "Give the RDMA interface of one end another address.");
const FindingKind kinds::path_nat(
    "path.nat", Layer::path, "there is NAT between the two ends",
    "A RoCE address is the one on the interface, and each packet's checksum covers the IP "
    "addresses. So RoCE cannot cross address translation, such as that from a cloud's public "
    "addresses to its private ones. TCP works, and no firewall rule helps.",
    "Put both machines in one network or in peered ones, and use their private addresses. SoftRoCE "
    "can also run over a tunnel.");

namespace {

Fault same_address(const RailResults& results) {
  const Ip ours = results.rail.local.ip.value_or(Ip{});
  const Ip theirs = results.rail.remote.ip.value_or(Ip{});
  // The duplicate may be on an interface that the rail does not use, at either end.
  const Netdev* holder = results.ends.local.machine.network.holding(theirs);
  const Netdev netdev = holder != nullptr ? *holder : results.netdev(true);
  const Ip twice = holder != nullptr ? theirs : ours;
  const auto* address = find_where(netdev.addresses, [&](auto& it) { return it.ip == twice; });
  const int prefix = address != nullptr ? address->prefix : 32;
  return results.fault(
      kinds::path_same_address, Impact::failure,
      fmt::format("this machine and the peer both have the address {}", twice.text()),
      {fmt::format("it is on {} here, so packets for it do not reach the other machine",
                   netdev.name),
       describe_failed_test(*results.records.front())},
      {as_root(
          "give one end another address",
          {fmt::format("ip addr del {}/{} dev {}", twice.text(), prefix, shell_quote(netdev.name)),
           fmt::format("ip addr add NEW_ADDRESS/{} dev {}", prefix, shell_quote(netdev.name))})});
}

Fix vxlan_tunnel(const char* where, std::string text, const Ip& remote, int host_number) {
  return Fix(
      where, std::move(text),
      {fmt::format("ip link add rdmatun up mtu 1400 type vxlan id 4791 dstport 4789 remote {}",
                   remote.text()),
       fmt::format("ip addr add 198.19.47.{}/30 dev rdmatun", host_number),
       "rdmadoctor rxe setup --netdev rdmatun"},
      true);
}

Fault nat(const TwoEnds& ends, const PeerRun& peer) {
  const ControlAddresses& here = peer.seen_here.value();
  const ControlAddresses& there = peer.seen_there.value();
  Fault fault(
      &kinds::path_nat, Impact::failure, {},
      here.server != there.server
          ? fmt::format(
                "the peer does not own {}: there is NAT on the way, which RoCE cannot cross",
                here.server.text())
          : "this machine is behind NAT, which RoCE cannot cross");
  if (here.server != there.server) {
    fault.evidence.push_back(
        fmt::format("our TCP connection to {} arrived at {}, which cannot be reached directly",
                    here.server.text(), there.server.text()));
  }
  if (here.client != there.client) {
    fault.evidence.push_back(fmt::format("we connected from {}, and the peer saw {}",
                                         here.client.text(), there.client.text()));
  }
  fault.fixes = {{"network",
                  "put both machines in one network, or peer their networks, and name the peer by "
                  "its private address"}};
  if (ends.local.has_only_software_devices() && ends.remote.has_only_software_devices()) {
    fault.fixes.push_back(vxlan_tunnel("host",
                                       "or run SoftRoCE over a tunnel; it is not encrypted, and "
                                       "UDP 4789 must pass in both directions",
                                       here.server, 1));
    fault.fixes.push_back(vxlan_tunnel("peer", "and make the tunnel's other end", there.client, 2));
  }
  return fault;
}

}  // namespace

Fault address_fault(const RailResults& results, Obstacle obstacle) {
  Fault fault = obstacle == Obstacle::nat ? nat(results.ends, results.peer) : same_address(results);
  fault.subjects = {results.rail.local.subject()};
  return fault;
}

std::optional<Fault> nat_fault(const TwoEnds& ends, const PeerRun& peer) {
  const bool hides_rdma_address =
      is_behind_nat(peer) && peer.reaches_own_address == false &&
      std::ranges::any_of(candidates_in(ends.remote.usable_ports(), std::nullopt), [&](auto& it) {
        return it.address.fabric != Fabric::infiniband && it.address.ip == peer.seen_there->server;
      });
  return hides_rdma_address ? std::optional(nat(ends, peer)) : std::nullopt;
}

const RuleSet path_address_rules({&kinds::path_same_address, &kinds::path_nat});

}  // namespace rdmadoctor
