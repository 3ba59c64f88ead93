#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::netns_no_netdev(
    "netns.no-netdev", Layer::addressing, "a port's network interface is in another namespace",
    "RoCE and iWARP take their addresses from a network interface, and this namespace has none of "
    "the port's. The port looks ACTIVE, but rdma_cm fails with ENODEV. Programs that do not use "
    "rdma_cm may still work with the host's GID, but not with a vendor's kernel modules.",
    "Use the host's network, or give the container an interface on the adapter: a macvlan, or a "
    "virtual function.");

const FindingKind gid_no_address(
    "gid.no-address", Layer::addressing, "a port's interface has no IP address",
    "A RoCE GID works only while its address is assigned, and iWARP needs an address too. The "
    "default GID in slot 0 is listed even when it is not assigned.",
    "Give the interface an IP address.");

const FindingKind kinds::gid_link_local_only(
    "gid.link-local-only", Layer::addressing, "a port has only a link-local GID",
    "With no IPv4 or routable IPv6 address, the port reaches only its own Ethernet segment, and "
    "programs that look for an IPv4 GID find none.",
    "Give the interface an IP address; a GID for it appears at once.");

const FindingKind kinds::route_shared_subnet(
    "route.shared-subnet", Layer::addressing,
    "several interfaces share a subnet, and answer ARP for each other",
    "Linux answers ARP for any of its addresses on any interface. TCP is not affected, but RoCE "
    "packets that reach the wrong adapter are dropped, so connections fail or are rejected now and "
    "then.",
    "Give each interface its own subnet, or set arp_ignore and arp_announce and route by source "
    "address.");

namespace {

// If a port's GID table was not read, any macvlan or VLAN here might be on it, so nothing is
// claimed.
bool has_no_interface(const Machine& machine, const PortView& view) {
  const auto is_stacked = [](const Netdev& it) {
    return it.lower == 0 && mentions(it.kind, "vlan");
  };
  return view.needs_netdev() && view.interfaces.empty() && view.bypassed_for == nullptr &&
         (view.port.gids.known() || std::ranges::none_of(*machine.network.netdevs, is_stacked));
}

void report_no_netdev(const MachineView& host, Results& out) {
  const auto ports = host.ports_where([&](auto& it) { return has_no_interface(host.machine, it); });
  if (ports.empty()) {
    return;
  }
  const Strings here = texts_of(*host.machine.network.netdevs, &Netdev::name);
  Strings evidence{here.empty() ? "none of its interfaces is in this network namespace"
                                : "this network namespace has only " + listing(here)};
  if (const auto gids = ports[0]->port.gids.value_or({});
      !gids.empty() && ports[0]->fabric == Fabric::roce) {
    evidence.push_back(
        fmt::format("the address of {}, {}, is in another network namespace, such as the host's",
                    ports[0]->subject, std::ranges::max(gids, {}, gid_rank).address.text()));
    evidence.emplace_back(
        "programs that use rdma_cm will fail here; others may work, but not with a vendor's kernel "
        "modules");
  }
  const auto subjects = subjects_of(ports);
  out.add(
      kinds::netns_no_netdev, Impact::blocks_port_of_other_namespace, subjects,
      names_have(subjects) + " no network interface here", evidence,
      host.machine.process.initial_net_namespace.is(true)
          ? Fixes{as_root("run the program in the namespace that has the interface, or move the "
                          "interface back",
                          {"lsns --type net"})}
          : share_host_network(host.machine));
}

Fixes add_address(const PortList& ports) {
  // A bond's address belongs on the bond.
  const auto& interfaces = ports[0]->interfaces;
  const auto* bond = find_where(interfaces, [](const Netdev* it) { return it->kind == "bond"; });
  const Netdev* netdev = bond != nullptr ? *bond : interfaces[0];
  return {as_root("give the interface an address on the RDMA network",
                  {"ip addr add ADDRESS/PREFIX dev " + shell_quote(netdev->name)})};
}

void report_no_address(const MachineView& host, Results& out) {
  const auto ports = host.ports_where([](const PortView& view) {
    const bool gids_show_none =
        view.fabric == Fabric::roce && view.port.gids.known() && view.gids.empty();
    return view.needs_netdev() && view.active() && !view.interfaces.empty() &&
           view.bypassed_for == nullptr && (!view.has_address() || gids_show_none);
  });
  if (const auto subjects = subjects_of(ports); !ports.empty()) {
    out.add(gid_no_address, Impact::blocks_unused_port, subjects,
            names_have(subjects) + " no address to use",
            first_few(ports,
                      [&](const PortView* view) {
                        const Netdev& netdev = *view->interfaces[0];
                        const Netdev* master = host.machine.network.numbered(netdev.master);
                        return fmt::format(
                            "{} {}{}", netdev.name,
                            view->has_address() ? "has an address, but the port has no GID for it"
                                                : "has no IPv4 or IPv6 address",
                            master != nullptr ? "; it is a member of " + master->name : "");
                      }),
            add_address(ports));
  }
}

bool only_link_local(const PortView& view) {
  return view.needs_netdev() && view.active() && view.has_address() &&
         view.bypassed_for == nullptr &&
         (view.fabric == Fabric::roce && view.port.gids.known()
              ? !view.gids.empty() &&
                    std::ranges::all_of(view.gids, &Ip::is_link_local_v6, &Gid::address)
              : !view.has_routable_address());
}

void report_link_local_only(const Assessment& host, Results& out) {
  const auto ports = host.ports_where(only_link_local);
  if (ports.empty()) {
    return;
  }
  const bool spare =
      !host.names_devices() && std::ranges::any_of(host.ports, [&](const PortView& it) {
        return host.usable(it) && !only_link_local(it);
      });
  const auto subjects = subjects_of(ports);
  out.add(kinds::gid_link_local_only, spare ? Impact::note : Impact::warning, subjects,
          names_have(subjects) + " only a link-local address, which routers do not forward",
          first_few(ports,
                    [](const PortView* view) {
                      return view->interfaces[0]->name +
                             " has no IPv4 address and no routable IPv6 address";
                    }),
          add_address(ports));
}

struct SubnetMember {
  const PortView* view;
  const Netdev* netdev;
};

std::map<std::string, std::vector<SubnetMember>> exposed_to_arp_flux(const MachineView& host) {
  std::map<std::string, std::vector<SubnetMember>> subnets;
  for (const PortView* view :
       host.ports_where([](auto& it) { return it.fabric == Fabric::roce && it.active(); })) {
    for (const Netdev* netdev : view->interfaces) {
      for (const auto& [ip, prefix, has_source_rule] : netdev->addresses) {
        if (!ip.is_v4() || prefix == 32 || has_source_rule ||
            !netdev->answers_arp_for_others.is(true)) {
          continue;
        }
        // Interfaces of different VRFs have different masters, and do not answer for each other.
        auto& members =
            subnets[fmt::format("{}/{} {}", ip.network(prefix).text(), prefix, netdev->master)];
        if (std::ranges::none_of(
                members, [&](auto& it) { return it.view == view || it.netdev == netdev; })) {
          members.push_back({view, netdev});
        }
      }
    }
  }
  std::erase_if(subnets, [](const auto& subnet) { return subnet.second.size() < 2; });
  return subnets;
}

void report_shared_subnets(const MachineView& host, Results& out) {
  Fault fault{.kind = &kinds::route_shared_subnet, .impact = Impact::warning};
  for (const auto& [key, members] : exposed_to_arp_flux(host)) {
    const Strings names = texts_of(members, [](auto& it) { return it.netdev->name; });
    for (const auto& member : members) {
      add_once(fault.subjects, member.view->subject);
    }
    fault.evidence.push_back(
        fmt::format("{} are in {}", listing(names), key.substr(0, key.find(' '))));
  }
  if (fault.subjects.empty()) {
    return;
  }
  fault.summary = listing(fault.subjects) + " share a subnet, so packets may reach the wrong one";
  fault.evidence.emplace_back(
      "arp_ignore and arp_filter are 0, so each answers ARP for the others");
  fault.fixes = {
      as_root("have each interface answer for its own addresses only; keep it in /etc/sysctl.d",
              {"sysctl -w net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2"})};
  out.add(std::move(fault));
}

std::string addressing_summary(const Assessment& host) {
  auto ports = host.ports_where([](const PortView& it) {
    return it.active() && (it.needs_netdev() ? it.has_address() : true);
  });
  if (ports.empty()) {
    return {};
  }
  const PortView& first =
      **std::ranges::max_element(ports, {}, [&](auto* it) { return host.usable(*it); });
  const Gid* gid = best_gid(first);
  const auto more = ports.size() > 1 ? fmt::format(", and {} more", ports.size() - 1) : "";
  if (first.fabric == Fabric::roce && gid != nullptr) {
    return fmt::format("{} has GID {}, {} ({}){}", first.subject, gid->index, gid->address.text(),
                       gid_type_text(gid->type), more);
  }
  if (first.needs_netdev()) {
    return fmt::format("{} has an address on {}{}", first.subject, first.interfaces[0]->name, more);
  }
  return fmt::format("{} needs no network interface", fabric_text(first.fabric));
}

void find_missing_addresses(const MachineView& host, Results& out) {
  if (host.machine.network.netdevs.known()) {
    report_no_netdev(host, out);
    report_no_address(host, out);
    report_shared_subnets(host, out);
  }
}

void summarise_addresses(const Assessment& host, Results& out) {
  report_link_local_only(host, out);
  if (host.ports.empty()) {
    out.skip(Layer::addressing, "no device to examine");
  } else if (!host.machine.network.netdevs.known()) {
    out.skip(Layer::addressing, "the network interfaces could not be read");
  } else if (auto summary = addressing_summary(host); summary.empty()) {
    out.skip(Layer::addressing, "no active port has an address");
  } else {
    out.pass(Layer::addressing, std::move(summary));
  }
}

}  // namespace

const RuleSet addressing_rules({&kinds::netns_no_netdev, &gid_no_address,
                                &kinds::gid_link_local_only, &kinds::route_shared_subnet},
                               find_missing_addresses, summarise_addresses, Needs::live_machine);

}  // namespace rdmadoctor
