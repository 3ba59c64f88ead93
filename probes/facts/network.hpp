#pragma once

#include <vector>

#include "probes/base/fact.hpp"
#include "probes/base/ip.hpp"

namespace rdmadoctor {

struct InterfaceAddress {
  Ip ip;
  int prefix = 0;
  bool has_source_rule = false;
  // Only if another interface is in the same IPv4 subnet: the interface by which a packet for that
  // subnet leaves, when it has no source address yet, and when it has this one.
  std::optional<int> subnet_ifindex;
  std::optional<int> reply_ifindex;
  RDMADOCTOR_FIELDS(ip, prefix, has_source_rule, subnet_ifindex, reply_ifindex)
};

struct Netdev {
  std::string name;
  int index = 0;
  Term kind;  // vlan, macvlan, bond and so on; empty for a physical interface
  std::string mac;
  bool up = false;
  bool carrier = false;
  bool loopback = false;
  bool infiniband = false;
  int mtu = 0;
  int master = 0;
  int lower = 0;
  std::vector<InterfaceAddress> addresses;
  Fact<bool> answers_arp_for_others;  // neither arp_ignore nor arp_filter is set
  Fact<bool> strict_rp_filter;
  RDMADOCTOR_FIELDS(name, index, kind, mac, up, carrier, loopback, infiniband, mtu, master, lower,
                    addresses, answers_arp_for_others, strict_rp_filter)
};

// The kernel's answer to "how would a packet for this address leave?"
struct Route {
  Ip destination;
  std::optional<Ip> source;
  std::optional<Ip> gateway;
  int ifindex = 0;
  bool local = false;
  int error = 0;
  RDMADOCTOR_FIELDS(destination, source, gateway, ifindex, local, error)
};

// A UDP socket on the RoCE v2 port in this network namespace.
struct RoceSocket {
  std::uint64_t inode = 0;
  std::optional<int> pid;
  std::string program;
  RDMADOCTOR_FIELDS(inode, pid, program)
};

struct Network {
  Fact<std::vector<Netdev>> netdevs;
  std::optional<int> default_ifindex;
  Fact<std::vector<RoceSocket>> roce_sockets;
  RDMADOCTOR_FIELDS(netdevs, default_ifindex, roce_sockets)

  [[nodiscard]] const Netdev* named(std::string_view name) const;
  [[nodiscard]] const Netdev* numbered(int index) const;
  // The first interface that has this address, or null.
  [[nodiscard]] const Netdev* holding(const Ip& ip) const;
};

}  // namespace rdmadoctor
