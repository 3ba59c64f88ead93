#pragma once

#include "probes/facts/drivers.hpp"
#include "probes/facts/machine.hpp"
#include "report/engine/interface_index.hpp"

namespace rdmadoctor {

// A port, together with its network interfaces and the GIDs that work in this network namespace.
struct PortView {
  const Device& device;
  const Port& port;
  std::string subject;
  Fabric fabric = Fabric::unknown;
  const Netdev* netdev = nullptr;  // its own interface, if that is in this namespace
  // On RoCE, the GIDs whose address is assigned here. On other fabrics, or if that is unknown, all.
  std::vector<Gid> gids;
  // The interfaces here that carry this port's traffic: its own, and VLANs, macvlans or a bond.
  std::vector<const Netdev*> interfaces;

  // A bridge, bond or macvlan that receives the packets meant for this SoftRoCE port.
  const Netdev* bypassed_for = nullptr;

  [[nodiscard]] bool active() const {
    return port.state == PortState::active || port.state == PortState::active_defer;
  }
  [[nodiscard]] bool needs_netdev() const {
    return fabric == Fabric::roce || fabric == Fabric::iwarp;
  }
  // Absent for a software device or a port that is down, whose rates are placeholders.
  [[nodiscard]] std::optional<double> real_rate() const;
  [[nodiscard]] bool has_address() const;
  [[nodiscard]] bool has_routable_address() const;
  // Equal for ports with the same chip, board and fabric; empty if none of those is known.
  [[nodiscard]] std::string model() const;
};

using PortList = std::vector<const PortView*>;

// A port with RoCE always has its default GIDs, unless it is a bond's standby member.
inline bool lacks_roce(const PortView& view) {
  const bool has_no_gid = view.port.gids.known() && view.port.gids->empty();
  return view.fabric == Fabric::roce && !is_software(view.device) &&
         (view.port.lacks_gid_table ||
          (has_no_gid && view.active() && view.has_address() && !view.port.bond));
}

// Two ports can talk only if at least one of them has this bit in its partition key.
constexpr int full_member = 0x8000;

std::optional<int> full_membership_index(const Port& port);
inline bool is_limited_member(const PortView* view) {
  return !view->port.pkeys.empty() && !full_membership_index(view->port);
}

PortView view_of(const Machine& machine, const InterfaceIndex& interfaces, const Device& device,
                 const Port& port);

// Higher is better: RoCE v2 before v1, then IPv4, routable IPv6, link-local.
int gid_rank(const Gid& gid);

// The best of the GIDs that work from here, or null.
const Gid* best_gid(const PortView& view);

}  // namespace rdmadoctor
