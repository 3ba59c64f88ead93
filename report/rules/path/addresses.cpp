#include "report/rules/path/addresses.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t most_candidates = 16;

void add_ip(const PortView& view, const Gid* gid, PortAddress& address) {
  int best = -1;
  for (const Netdev* netdev : view.interfaces) {
    for (const auto& each : netdev->addresses) {
      const int rank = gid_rank({.address = each.ip});
      if (view.fabric == Fabric::roce ? gid != nullptr && each.ip == gid->address : rank > best) {
        address.ip = each.ip;
        address.ifindex = netdev->index;
        best = rank;
      }
    }
  }
}

}  // namespace

PortAddress address_of(const PortView& view, const Gid* gid) {
  PortAddress address{.device = view.device.name,
                      .port = view.port.number,
                      .fabric = view.fabric,
                      .gid = gid != nullptr ? std::optional(*gid) : std::nullopt,
                      .lid = view.port.lid.value_or(0),
                      .pkey_index = full_membership_index(view.port).value_or(0),
                      .mtu = view.port.mtu.value_or(1024),
                      .needs_grh = view.port.needs_grh,
                      .software = is_software(view.device)};
  add_ip(view, gid, address);
  return address;
}

const Gid* chosen_gid(const PortView& view, const TrafficOptions& traffic) {
  if (!traffic.gid_index) {
    return best_gid(view);
  }
  return find_where(view.gids, [&](const Gid& gid) { return gid.index == traffic.gid_index; });
}

CandidateAddresses candidate_addresses(const PortView& view, std::optional<int> gid_index) {
  if (!view.needs_netdev()) {
    return {{address_of(view, best_gid(view))}};
  }
  CandidateAddresses addresses;
  for (const Netdev* netdev : view.interfaces) {
    for (const auto& each : netdev->addresses) {
      if (view.fabric == Fabric::iwarp) {
        addresses.push_back({address_of(view, nullptr), each.prefix});
        addresses.back().address.ip = each.ip;
        addresses.back().address.ifindex = netdev->index;
      }
      for (const Gid& gid : view.gids) {
        if (view.fabric == Fabric::roce && gid.address == each.ip &&
            gid_index.value_or(gid.index) == gid.index &&
            gid.ifindex.value_or(netdev->index) == netdev->index) {
          addresses.push_back({address_of(view, &gid), each.prefix});
          addresses.back().address.ifindex = netdev->index;
        }
      }
    }
  }
  addresses.resize(std::min(addresses.size(), most_candidates));
  return addresses;
}

CandidateAddresses candidates_in(const PortList& ports, std::optional<int> gid_index) {
  CandidateAddresses addresses;
  for (const PortView* view : ports) {
    append(addresses, candidate_addresses(*view, gid_index));
  }
  return addresses;
}

}  // namespace rdmadoctor
