#include "probes/host/routes.hpp"

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/route/route.h>

#include "probes/host/netlink_socket.hpp"
#include "probes/host/route_cache.hpp"

namespace rdmadoctor {
namespace {

void put_ip(nl_msg* message, int type, const Ip& ip) {
  const int length = ip.is_v4() ? 4 : 16;
  nla_put(message, type, length, &ip.bytes[ip.bytes.size() - length]);
}

std::optional<Ip> ip_in(const Attributes& attributes, int type) {
  const auto bytes = attributes.find(type);
  return bytes ? ip_from_bytes(bytes->data(), bytes->size()) : std::nullopt;
}

// RTM_F_FIB_MATCH, which headers before Linux 4.13 lack. It asks for the entry of the routing
// table.
constexpr unsigned only_table_entries = 0x2000;

Result<Strings> request_route(const Route& wanted, unsigned flags = 0) {
  NetlinkSocket socket(NETLINK_ROUTE);
  return socket.request("route lookup", RTM_GETROUTE, 0, [&](nl_msg* message) {
    const bool v4 = wanted.destination.is_v4();
    const unsigned char bits = v4 ? 32 : 128;
    rtmsg header{.rtm_family = static_cast<unsigned char>(v4 ? AF_INET : AF_INET6),
                 .rtm_dst_len = bits,
                 .rtm_src_len = wanted.source ? bits : std::uint8_t{0},
                 .rtm_flags = flags};
    nlmsg_append(message, &header, sizeof header, NLMSG_ALIGNTO);
    put_ip(message, RTA_DST, wanted.destination);
    if (wanted.source) {
      put_ip(message, RTA_SRC, *wanted.source);
    }
    if (wanted.ifindex != 0) {
      nla_put_u32(message, RTA_OIF, wanted.ifindex);
    }
  });
}

}  // namespace

Route look_up_route(const Ip& destination, const std::optional<Ip>& source, int ifindex) {
  Route route{.destination = destination, .source = source, .ifindex = ifindex};
  const auto replies = request_route(route);
  if (!replies || replies->empty() || replies->front().size() < sizeof(rtmsg)) {
    route.error = replies ? EBADMSG : replies.error().error;
    return route;
  }
  rtmsg header{};
  std::memcpy(&header, replies->front().data(), sizeof header);
  const Attributes attributes(std::string_view(replies->front()).substr(sizeof header));
  route.local = header.rtm_type == RTN_LOCAL;
  route.ifindex = attributes.number<int>(RTA_OIF).value_or(0);
  route.gateway = ip_in(attributes, RTA_GATEWAY);
  route.source = source ? source : ip_in(attributes, RTA_PREFSRC);
  return route;
}

Route look_up_route_from(const Ip& source, int ifindex, const Ip& destination) {
  Route route = look_up_route(destination, source, destination.is_link_local_v6() ? ifindex : 0);
  if (route.error == 0 && (route.ifindex == ifindex || route.local)) {
    return route;
  }
  route = look_up_route(destination, source, ifindex);
  // The kernel takes any destination for a neighbour when it is given an interface and has no
  // route.
  if (route.error == 0 &&
      (route.ifindex != ifindex || (!route.gateway && !request_route(route, only_table_entries)))) {
    route.error = ENETUNREACH;
  }
  return route;
}

std::optional<int> default_route_interface() {
  NetlinkSocket netlink(NETLINK_ROUTE);
  const auto socket = netlink.get();
  std::optional<int> best;
  std::uint32_t best_metric = 0;
  for (const int family : {AF_INET, AF_INET6}) {
    if (!socket || best) {
      break;
    }
    RouteCache<rtnl_route>([&](nl_cache** cache) {
      return rtnl_route_alloc_cache(*socket, family, 0, cache);
    }).for_each([&](rtnl_route* route) {
      if (rtnl_route_get_table(route) == RT_TABLE_MAIN &&
          rtnl_route_get_type(route) == RTN_UNICAST && rtnl_route_get_nnexthops(route) > 0 &&
          nl_addr_get_prefixlen(rtnl_route_get_dst(route)) == 0 &&
          (!best || rtnl_route_get_priority(route) < best_metric)) {
        best = rtnl_route_nh_get_ifindex(rtnl_route_nexthop_n(route, 0));
        best_metric = rtnl_route_get_priority(route);
      }
    });
  }
  return best;
}

}  // namespace rdmadoctor
