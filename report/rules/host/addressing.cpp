#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/apps/gid_choice.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

// A port whose table was not read, and whose interface is not here, may still have a macvlan here.
bool has_no_interface(const Machine& machine, const PortView& view) {
  const auto is_stacked = [](const Netdev& it) {
    return it.lower == 0 && mentions(it.kind, "vlan");
  };
  return view.needs_netdev() && view.interfaces.empty() && view.bypassed_for == nullptr &&
         (view.port.gids.known() || std::ranges::none_of(*machine.network.netdevs, is_stacked));
}

void report_no_netdev(Examination& exam) {
  const auto ports =
      ports_where(exam, [&](auto& it) { return has_no_interface(exam.machine, it); });
  if (ports.empty()) {
    return;
  }
  Strings here;
  for (const auto& netdev : *exam.machine.network.netdevs) {
    here.push_back(netdev.name);
  }
  Strings evidence{here.empty() ? "none of its interfaces is in this network namespace"
                                : "this network namespace has only its own " + listing(here)};
  if (const auto gids = ports[0]->port.gids.value_or({});
      !gids.empty() && ports[0]->fabric == Fabric::roce) {
    evidence.push_back(fmt::format("GID {} of {} belongs to another",
                                   std::ranges::max(gids, {}, gid_rank).address.text(),
                                   ports[0]->subject));
    evidence.emplace_back(
        "plain verbs can borrow that GID on an upstream kernel; rdma_cm and vendor kernels cannot");
  }
  const auto subjects = subjects_of(ports);
  exam.add({"netns.no-netdev", Impact::blocks_by_intent, subjects,
            fmt::format("{} {} no network interface here", listing(subjects, 3),
                        agreeing(subjects, "has", "have")),
            evidence,
            exam.machine.process.initial_net_namespace.is(true)
                ? Fixes{{"host",
                         "run the program in the namespace that has the interface, or move the "
                         "interface back",
                         {"lsns --type net"},
                         true}}
                : share_host_network(exam.machine)});
}

Fixes add_address(const PortList& ports) {
  // A bond's address belongs on the bond.
  const auto& interfaces = ports[0]->interfaces;
  const auto* bond = find_where(interfaces, [](const Netdev* it) { return it->kind == "bond"; });
  const Netdev* netdev = bond != nullptr ? *bond : interfaces[0];
  return {{"host",
           "give the interface an address on the RDMA network",
           {"ip addr add ADDRESS/PREFIX dev " + shell_quote(netdev->name)},
           true}};
}

void report_no_address(Examination& exam) {
  const auto ports = ports_where(exam, [](const PortView& view) {
    const bool gids_show_none =
        view.fabric == Fabric::roce && view.port.gids.known() && view.gids.empty();
    return view.needs_netdev() && view.active() && !view.interfaces.empty() &&
           view.bypassed_for == nullptr && (!view.has_address() || gids_show_none);
  });
  if (const auto subjects = subjects_of(ports); !ports.empty()) {
    exam.add({"gid.no-address", Impact::blocks_by_intent, subjects,
              fmt::format("{} {} no address to use", listing(subjects, 3),
                          agreeing(subjects, "has", "have")),
              first_few(ports,
                        [&](const PortView* view) {
                          const Netdev& netdev = *view->interfaces[0];
                          const Netdev* master = exam.machine.network.numbered(netdev.master);
                          return fmt::format(
                              "{} {}{}", netdev.name,
                              view->has_address() ? "has an address, but the port has no GID for it"
                                                  : "has no IPv4 or IPv6 address",
                              master != nullptr ? "; it is a member of " + master->name : "");
                        }),
              add_address(ports)});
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

void report_link_local_only(Examination& exam) {
  const auto ports = ports_where(exam, only_link_local);
  if (ports.empty()) {
    return;
  }
  const bool spare =
      !exam.names_devices() && std::ranges::any_of(exam.ports, [&](const PortView& it) {
        return exam.usable(it) && !only_link_local(it);
      });
  const auto subjects = subjects_of(ports);
  exam.add({"gid.link-local-only", spare ? Impact::note : Impact::warning, subjects,
            fmt::format("{} {} only a link-local address, which no router passes",
                        listing(subjects, 3), agreeing(subjects, "has", "have")),
            first_few(ports,
                      [](const PortView* view) {
                        return view->interfaces[0]->name +
                               " has no IPv4 address and no routable IPv6 address";
                      }),
            add_address(ports)});
}

struct SubnetMember {
  const PortView* view;
  const Netdev* netdev;
};

std::map<std::string, std::vector<SubnetMember>> exposed_to_arp_flux(const Examination& exam) {
  std::map<std::string, std::vector<SubnetMember>> subnets;
  for (const PortView* view :
       ports_where(exam, [](auto& it) { return it.fabric == Fabric::roce && it.active(); })) {
    for (const Netdev* netdev : view->interfaces) {
      for (const auto& [ip, prefix, has_source_rule] : netdev->addresses) {
        if (!ip.is_v4() || prefix == 32 || has_source_rule ||
            !netdev->answers_arp_for_others.is(true)) {
          continue;
        }
        // The master tells VRFs apart.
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

void report_shared_subnets(Examination& exam) {
  Fault fault{.id = "route.shared-subnet", .impact = Impact::warning};
  for (const auto& [key, members] : exposed_to_arp_flux(exam)) {
    Strings names;
    for (const auto& member : members) {
      names.push_back(member.netdev->name);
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
  fault.fixes = {{"host",
                  "have each interface answer for its own addresses only; keep it in /etc/sysctl.d",
                  {"sysctl -w net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2"},
                  true}};
  exam.add(std::move(fault));
}

std::string summary_of(const Examination& exam) {
  auto ports = ports_where(exam, [](const PortView& it) {
    return it.active() && (it.needs_netdev() ? it.has_address() : true);
  });
  if (ports.empty()) {
    return {};
  }
  const PortView& first =
      **std::ranges::max_element(ports, {}, [&](auto* it) { return exam.usable(*it); });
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

}  // namespace

void examine_addressing(Examination& exam) {
  if (exam.ports.empty()) {
    exam.skip(Layer::addressing, "no device to examine");
    return;
  }
  if (!exam.machine.network.netdevs.known()) {
    exam.skip(Layer::addressing, "the network interfaces could not be read");
    return;
  }
  report_no_netdev(exam);
  report_no_address(exam);
  report_link_local_only(exam);
  report_shared_subnets(exam);
  if (auto summary = summary_of(exam); summary.empty()) {
    exam.skip(Layer::addressing, "no active port has an address");
  } else {
    exam.pass(Layer::addressing, std::move(summary));
  }
}

}  // namespace rdmadoctor
