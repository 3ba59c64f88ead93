#pragma once

#include "probes/facts/drivers.hpp"
#include "probes/facts/machine.hpp"

namespace rdmadoctor {

// A port, with what follows from its facts and the network's.
struct PortView {
  const Device& device;
  const Port& port;
  std::string subject;
  Fabric fabric = Fabric::unknown;
  const Netdev* netdev = nullptr;  // its own interface, if that is in this namespace
  // On RoCE, those whose address is assigned here; all of them where that is unknown or moot.
  std::vector<Gid> gids;
  // The interfaces here that carry this port's traffic: its own, and VLANs, macvlans or a bond.
  std::vector<const Netdev*> interfaces;

  // The bridge, bond or macvlan that takes a SoftRoCE port's packets and leaves it none.
  const Netdev* bypassed_for = nullptr;

  [[nodiscard]] bool active() const {
    return port.state == PortState::active || port.state == PortState::active_defer;
  }
  [[nodiscard]] bool needs_netdev() const {
    return fabric == Fabric::roce || fabric == Fabric::iwarp;
  }
  [[nodiscard]] bool bonded() const { return is_bond(device); }
  [[nodiscard]] bool has_address() const;
  [[nodiscard]] bool has_routable_address() const;
};

// The bit of a partition key without which two members may not talk to each other.
constexpr int full_member = 0x8000;

std::optional<int> full_membership_index(const Port& port);

PortView view_of(const Machine& machine, const Device& device, const Port& port);

// The interface here to which a GID's address is assigned. Both must agree, since an index or a
// name from another namespace can equal one of ours.
const Netdev* interface_holding(const Network& network, const Gid& gid);

}  // namespace rdmadoctor
