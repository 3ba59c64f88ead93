#include "report/rules/host/shared_subnet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/kinds.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::route_shared_subnet(
    "route.shared-subnet", Layer::addressing,
    "several interfaces share a subnet, and packets may use the wrong one",
    "Linux answers ARP for any of its addresses on any interface. TCP is not affected, but RoCE "
    "packets that reach the wrong adapter are dropped, so connections fail or are rejected now and "
    "then. On InfiniBand this affects only rdma_cm. And if the subnet's route leaves by an "
    "interface without an RDMA device, rdma_cm finds no device.",
    "Give each interface its own subnet. Or set arp_ignore and arp_announce, and let the subnet's "
    "route leave by an RDMA interface.");
const FindingKind kinds::route_rp_filter(
    "route.rp-filter", Layer::addressing,
    "the reverse path filter drops what arrives on a port's interface",
    "With rp_filter=1, Linux drops a packet unless its answer would leave by the interface on "
    "which it arrived. Where two interfaces share a subnet, only one of them has its route. The "
    "other then ignores ARP requests, so nobody can reach its port.",
    "Set rp_filter to 2 on that interface, or route by source address.");

namespace {

const FindingKind ipoib_shares_subnet = kinds::route_shared_subnet;
const FindingKind route_avoids_rdma = kinds::route_shared_subnet;

struct PortAddressInSubnet {
  const PortView* view;
  const Netdev* netdev;
  const InterfaceAddress* address;

  [[nodiscard]] std::string subnet() const {
    return fmt::format("{}/{}", address->ip.network(address->prefix).text(), address->prefix);
  }
};
using SubnetAddresses = std::vector<PortAddressInSubnet>;

SubnetAddresses ipv4_addresses_of_ports(const MachineView& host) {
  SubnetAddresses found;
  for (const PortView* view : host.ports_where(&PortView::active)) {
    for (const Netdev* netdev : view->interfaces) {
      for (const auto& address : netdev->addresses) {
        if (address.ip.is_v4() && address.prefix != 32) {
          found.push_back({view, netdev, &address});
        }
      }
    }
  }
  return found;
}

Strings ports_in(const SubnetAddresses& members) {
  return distinct_texts_of(members, [](auto& it) { return it.view->subject; });
}

// The slashes allow for an interface name with a dot.
Strings loosen_rp_filter(const SubnetAddresses& members) {
  const auto strict = only(members, [](auto& it) { return it.netdev->strict_rp_filter.is(true); });
  const Strings settings = distinct_texts_of(strict, [](auto& it) {
    return shell_quote(fmt::format("net/ipv4/conf/{}/rp_filter=2", it.netdev->name));
  });
  return settings.empty() ? Strings() : Strings{"sysctl -w " + join(settings, " ")};
}

Fix answer_arp_for_own_addresses(const SubnetAddresses& members) {
  Strings commands{"sysctl -w net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2"};
  append(commands, loosen_rp_filter(members));
  return as_root("have each interface answer for its own addresses only; keep it in /etc/sysctl.d",
                 commands);
}

void report_arp_flux(const SubnetAddresses& all, Fabric fabric, Results& out) {
  std::map<std::pair<std::string, int>, SubnetAddresses> subnets;
  for (const auto& it : all) {
    if (it.view->fabric == fabric && !it.address->has_source_rule &&
        it.netdev->answers_arp_for_others.is(true)) {
      // Interfaces of different VRFs have different masters, and do not answer for each other.
      subnets[{it.subnet(), it.netdev->master}].push_back(it);
    }
  }
  SubnetAddresses exposed;
  Strings evidence;
  for (const auto& [key, members] : subnets) {
    const Strings names = distinct_texts_of(members, [](auto& it) { return it.netdev->name; });
    if (names.size() > 1 && ports_in(members).size() > 1) {
      append(exposed, members);
      evidence.push_back(fmt::format("{} are in {}", listing(names), key.first));
    }
  }
  if (exposed.empty()) {
    return;
  }
  evidence = first_few(evidence);
  evidence.emplace_back("arp_ignore and arp_filter are 0, so each answers ARP for the others");
  const bool roce = fabric == Fabric::roce;
  const Strings subjects = ports_in(exposed);
  out.add(roce ? kinds::route_shared_subnet : ipoib_shares_subnet,
          roce ? Impact::warning : Impact::note, subjects,
          fmt::format("{} share {} may reach the wrong one", listing(subjects),
                      roce ? "a subnet, so packets" : "an IPoIB subnet, so rdma_cm"),
          evidence, {answer_arp_for_own_addresses(exposed)});
}

std::string interface_name(const MachineView& host, int index) {
  const Netdev* netdev = host.interfaces.numbered(index);
  return netdev != nullptr ? netdev->name : "another interface";
}

void report_strict_rp_filter(const MachineView& host, const SubnetAddresses& all, Results& out) {
  const auto cut_off = only(all, [](auto& it) {
    return it.view->needs_netdev() && it.netdev->strict_rp_filter.is(true) &&
           it.address->reply_ifindex.value_or(it.netdev->index) != it.netdev->index;
  });
  if (const Strings subjects = ports_in(cut_off); !cut_off.empty()) {
    out.add(
        kinds::route_rp_filter, Impact::warning, subjects,
        fmt::format("strict rp_filter drops the packets that arrive for {}", listing(subjects, 3)),
        first_few(cut_off,
                  [&](auto& it) {
                    return fmt::format(
                        "{} has rp_filter=1, but answers from {} leave by {}, which is also in {}",
                        it.netdev->name, it.address->ip.text(),
                        interface_name(host, it.address->reply_ifindex.value()), it.subnet());
                  }),
        {as_root("use the loose filter there; keep it in /etc/sysctl.d",
                 loosen_rp_filter(cut_off))});
  }
}

void report_route_avoiding_rdma(const MachineView& host, const SubnetAddresses& all, Results& out) {
  std::set<const Netdev*> with_rdma;
  for (const PortView& view : host.all_ports) {
    with_rdma.insert(view.interfaces.begin(), view.interfaces.end());
  }
  const auto avoided = only(all, [&](auto& it) {
    const Netdev* winner = host.interfaces.numbered(it.address->subnet_ifindex.value_or(0));
    return winner != nullptr && !with_rdma.contains(winner);
  });
  if (avoided.empty()) {
    return;
  }
  const auto& first = avoided[0];
  const auto winner = interface_name(host, first.address->subnet_ifindex.value());
  Fix fix = answer_arp_for_own_addresses({});
  fix.text =
      "let the route leave by the RDMA interface, for TCP too, and have each interface answer ARP "
      "for its own addresses only; or put them in different subnets";
  fix.commands.push_back(fmt::format("ip route replace {} dev {} src {}", first.subnet(),
                                     shell_quote(first.netdev->name), first.address->ip.text()));
  if (const Netdev* loser = host.interfaces.named(winner); loser != nullptr) {
    append(fix.commands, loosen_rp_filter({{first.view, loser, first.address}}));
  }
  out.add(
      route_avoids_rdma, Impact::warning, ports_in(avoided),
      fmt::format("the route to {} leaves by {}, which has no RDMA device", first.subnet(), winner),
      {fmt::format("{} and {}, the interface of {}, are both in that subnet", winner,
                   first.netdev->name, first.view->subject),
       "an rdma_cm client that binds no source address gets ADDR_ERROR, error -19"},
      {fix});
}

void examine_shared_subnets(const MachineView& host, Results& out) {
  const auto all = ipv4_addresses_of_ports(host);
  report_arp_flux(all, Fabric::roce, out);
  report_arp_flux(all, Fabric::infiniband, out);
  report_route_avoiding_rdma(host, all, out);
  report_strict_rp_filter(host, all, out);
}

}  // namespace

bool can_stop_connection(const Fault& fault, Connect method) {
  return fault.is_any_of({&kinds::route_rp_filter, &kinds::route_shared_subnet}) ||
         (fault.kind == &ipoib_shares_subnet && method != Connect::verbs);
}

const RuleSet shared_subnet_rules({&kinds::route_shared_subnet, &kinds::route_rp_filter},
                                  examine_shared_subnets, nullptr, Needs::live_machine);

}  // namespace rdmadoctor
