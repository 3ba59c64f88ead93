#include "report/engine/port_view.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

template <class Predicate>
bool any_address(const PortView& view, Predicate predicate) {
  return std::ranges::any_of(view.interfaces, [&](const Netdev* netdev) {
    return std::ranges::any_of(netdev->addresses, predicate, &InterfaceAddress::ip);
  });
}

void add_upper_interfaces(const InterfaceIndex& network, PortView& view) {
  if (const Netdev* master = network.numbered(view.netdev->master);
      master != nullptr && master->kind == "bond") {
    add_once(view.interfaces, master);
  }
  for (std::size_t at = 0; at < view.interfaces.size(); ++at) {
    for (const Netdev* upper : network.stacked_on(*view.interfaces[at])) {
      add_once(view.interfaces, upper);
    }
  }
}

// The kernel gives SoftRoCE the GIDs of every interface above its own, but it receives only on its
// own and on VLANs of that.
void drop_interfaces_softroce_misses(const InterfaceIndex& network, PortView& view) {
  const Netdev* master = view.netdev != nullptr ? network.numbered(view.netdev->master) : nullptr;
  const auto is_missed = [&](const Netdev* it) {
    return it != nullptr && it != view.netdev && it->kind != "vlan";
  };
  const auto* upper = find_where(view.interfaces, is_missed);
  const Netdev* missed = upper != nullptr ? *upper : nullptr;
  std::erase_if(view.interfaces, is_missed);
  std::erase_if(view.gids, [&](const Gid& gid) { return is_missed(network.holding(gid)); });
  if (master != nullptr && (master->kind == "bridge" || master->kind == "bond")) {
    view.bypassed_for = master;
  } else if (!view.has_routable_address()) {
    view.bypassed_for = missed;
  }
}

}  // namespace

bool PortView::has_address() const {
  return any_address(*this, [](const Ip&) { return true; });
}

bool PortView::has_routable_address() const {
  return any_address(*this, [](const Ip& ip) { return !ip.is_link_local_v6(); });
}

std::string PortView::model() const {
  const auto& pci = device.pci;
  return device.model.empty() && device.board.empty() && !pci
             ? ""
             : fmt::format("{}/{}/{}/{}/{}/{}", device.model, device.board, pci ? pci->device : 0,
                           pci && pci->is_virtual, name_of(fabric), is_bond(device));
}

std::optional<int> full_membership_index(const Port& port) {
  const int* full = find_where(port.pkeys, [](int pkey) { return (pkey & full_member) != 0; });
  return full == nullptr ? std::nullopt : std::optional(static_cast<int>(full - port.pkeys.data()));
}

PortView view_of(const Machine& machine, const InterfaceIndex& interfaces, const Device& device,
                 const Port& port) {
  PortView view{device, port, fmt::format("{}/{}", device.name, port.number),
                fabric_of(device, port), interfaces.named(port.netdev)};
  if (view.netdev != nullptr) {
    view.interfaces.push_back(view.netdev);
    add_upper_interfaces(interfaces, view);
  }
  for (const Gid& gid : port.gids.value_or({})) {
    if (view.fabric != Fabric::roce || !machine.network.netdevs.known()) {
      view.gids.push_back(gid);
    } else if (const Netdev* holder = interfaces.holding(gid)) {
      view.gids.push_back(gid);
      add_once(view.interfaces, holder);
    }
  }
  if (is_rxe(device)) {
    drop_interfaces_softroce_misses(interfaces, view);
  }
  return view;
}

int gid_rank(const Gid& gid) {
  const int reach = gid.address.is_link_local_v6() ? 0 : 1;
  return (gid.type == GidType::roce_v1 ? 0 : 4) + (gid.address.is_v4() ? 2 : reach);
}

const Gid* best_gid(const PortView& view) {
  if (view.gids.empty()) {
    return nullptr;
  }
  return view.fabric == Fabric::roce ? &*std::ranges::max_element(view.gids, {}, gid_rank)
                                     : &view.gids.front();
}

std::optional<double> PortView::real_rate() const {
  const bool has_link = port.state != PortState::down && port.state != PortState::unknown;
  return has_link && !is_software(device) ? port.rate_gbit.value : std::nullopt;
}

}  // namespace rdmadoctor
