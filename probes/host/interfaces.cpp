#include "probes/host/interfaces.hpp"

#include <linux/if.h>
#include <linux/if_arp.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/rule.h>

#include <map>

#include "probes/host/netlink_socket.hpp"
#include "probes/host/route_cache.hpp"
#include "probes/host/routes.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

Netdev netdev_from(rtnl_link* link) {
  const unsigned flags = rtnl_link_get_flags(link);
  const char* name = rtnl_link_get_name(link);
  const char* kind = rtnl_link_get_type(link);
  std::array<char, 96> mac{};
  std::int32_t other_namespace = 0;
  const bool lower_is_elsewhere = rtnl_link_get_link_netnsid(link, &other_namespace) == 0;
  const nl_addr* address = rtnl_link_get_addr(link);
  return {.name = name != nullptr ? name : "",
          .index = rtnl_link_get_ifindex(link),
          .kind = kind != nullptr ? kind : "",
          .mac = address != nullptr ? nl_addr2str(address, mac.data(), mac.size()) : "",
          .up = (flags & IFF_UP) != 0,
          .carrier = (flags & IFF_LOWER_UP) != 0,
          .loopback = (flags & IFF_LOOPBACK) != 0,
          .infiniband = rtnl_link_get_arptype(link) == ARPHRD_INFINIBAND,
          .mtu = static_cast<int>(rtnl_link_get_mtu(link)),
          .master = rtnl_link_get_master(link),
          .lower = lower_is_elsewhere ? 0 : rtnl_link_get_link(link)};
}

std::vector<InterfaceAddress> read_rule_sources(nl_sock* socket) {
  std::vector<InterfaceAddress> sources;
  RouteCache<rtnl_rule>([&](nl_cache** cache) {
    return rtnl_rule_alloc_cache(socket, AF_INET, cache);
  }).for_each([&](rtnl_rule* rule) {
    const nl_addr* source = rtnl_rule_get_src(rule);
    if (const auto ip = ip_from(source)) {
      sources.push_back({*ip, static_cast<int>(nl_addr_get_prefixlen(source))});
    }
  });
  return sources;
}

struct SubnetMember {
  Netdev* netdev;
  InterfaceAddress* address;
};

// Any address of the subnet that is not one of ours, for a route lookup.
std::optional<Ip> neighbour_in(const std::vector<SubnetMember>& subnet) {
  const InterfaceAddress& own = *subnet[0].address;
  const Ip network = own.ip.network(own.prefix);
  for (Ip ip = network; ++ip.bytes.back() != 0 && ip.network(own.prefix) == network;) {
    if (std::ranges::none_of(subnet, [&](auto& it) { return it.address->ip == ip; })) {
      return ip;
    }
  }
  return std::nullopt;
}

void add_subnet_routes(const std::vector<SubnetMember>& subnet) {
  const auto neighbour = neighbour_in(subnet);
  const auto leaves_by = [&](const std::optional<Ip>& source) {
    const Route route = look_up_route(neighbour.value(), source, 0);
    return route.error == 0 && !route.local ? std::optional(route.ifindex) : std::nullopt;
  };
  for (const auto& [netdev, address] : subnet) {
    // A member of a VRF uses another table than the one that is asked here.
    if (neighbour && netdev->up && netdev->master == 0) {
      address->subnet_ifindex = leaves_by(std::nullopt);
      address->reply_ifindex = leaves_by(address->ip);
    }
  }
}

// These settings and routes matter only where interfaces share an IPv4 subnet, so only those are
// read.
void add_shared_subnet_facts(const FileTree& files, std::vector<Netdev>& netdevs) {
  std::map<std::string, std::vector<SubnetMember>> subnets;
  for (auto& netdev : netdevs) {
    for (auto& address : netdev.addresses) {
      if (address.ip.is_v4()) {
        subnets[address.ip.network(address.prefix).text()].push_back({&netdev, &address});
      }
    }
  }
  // The kernel applies the larger of an interface's value and that of "all".
  const auto setting = [&](const Netdev& netdev, const char* name) {
    const auto of = [&](const std::string& scope) {
      return files.number<int>(fmt::format("/proc/sys/net/ipv4/conf/{}/{}", scope, name)).value;
    };
    return std::max(of("all"), of(netdev.name));
  };
  for (const auto& [name, subnet] : subnets) {
    if (subnet.front().netdev == subnet.back().netdev) {
      continue;
    }
    add_subnet_routes(subnet);
    for (const auto& [netdev, address] : subnet) {
      if (const auto arp_ignore = setting(*netdev, "arp_ignore")) {
        netdev->answers_arp_for_others = arp_ignore == 0 && setting(*netdev, "arp_filter") == 0;
        netdev->strict_rp_filter = setting(*netdev, "rp_filter") == 1;
      }
    }
  }
}

std::optional<std::vector<Netdev>> read_by_netlink() {
  NetlinkSocket netlink(NETLINK_ROUTE);
  const auto socket = netlink.get();
  if (!socket) {
    return std::nullopt;
  }
  announce_step("listing network interfaces");
  const RouteCache<rtnl_link> links(
      [&](nl_cache** cache) { return rtnl_link_alloc_cache(*socket, AF_UNSPEC, cache); });
  const RouteCache<rtnl_addr> addresses(
      [&](nl_cache** cache) { return rtnl_addr_alloc_cache(*socket, cache); });
  if (!links || !addresses) {
    return std::nullopt;
  }
  const auto rule_sources = read_rule_sources(*socket);
  std::map<int, std::vector<InterfaceAddress>> by_interface;
  addresses.for_each([&](rtnl_addr* address) {
    if (const auto ip = ip_from(rtnl_addr_get_local(address))) {
      const bool ruled = std::ranges::any_of(rule_sources, [&](const InterfaceAddress& source) {
        return ip->network(source.prefix) == source.ip.network(source.prefix);
      });
      by_interface[rtnl_addr_get_ifindex(address)].push_back(
          {*ip, rtnl_addr_get_prefixlen(address), ruled});
    }
  });
  std::vector<Netdev> netdevs;
  links.for_each([&](rtnl_link* link) {
    netdevs.push_back(netdev_from(link));
    netdevs.back().addresses = by_interface[netdevs.back().index];
  });
  return netdevs;
}

}  // namespace

Fact<std::vector<Netdev>> read_netdevs(const FileTree& files) {
  auto netdevs = read_by_netlink();
  if (!netdevs) {
    return read_netdevs_without_netlink(files);
  }
  add_shared_subnet_facts(files, *netdevs);
  return std::move(*netdevs);
}

}  // namespace rdmadoctor
