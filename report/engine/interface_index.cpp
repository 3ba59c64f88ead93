#include "report/engine/interface_index.hpp"

#include <algorithm>

namespace rdmadoctor {
namespace {

template <class Map, class Key>
const Netdev* netdev_at(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : found->second;
}

}  // namespace

InterfaceIndex::InterfaceIndex(const Network& network) {
  if (!network.netdevs.known()) {
    return;
  }
  for (const Netdev& netdev : *network.netdevs) {
    by_name_.emplace(netdev.name, &netdev);
    by_index_.emplace(netdev.index, &netdev);
    if (netdev.kind == "vlan" || netdev.kind == "macvlan" || netdev.kind == "ipoib") {
      by_lower_.emplace(netdev.lower, &netdev);
    }
    for (const auto& address : netdev.addresses) {
      by_address_.emplace(address.ip.bytes, &netdev);
    }
  }
}

const Netdev* InterfaceIndex::named(std::string_view name) const {
  return netdev_at(by_name_, name);
}

const Netdev* InterfaceIndex::numbered(int index) const {
  return netdev_at(by_index_, index);
}

const Netdev* InterfaceIndex::holding(const Gid& gid) const {
  const Netdev* netdev = gid.ifindex          ? numbered(*gid.ifindex)
                         : gid.netdev.empty() ? netdev_at(by_address_, gid.address.bytes)
                                              : named(gid.netdev);
  return netdev != nullptr &&
                 std::ranges::count(netdev->addresses, gid.address, &InterfaceAddress::ip) > 0
             ? netdev
             : nullptr;
}

std::vector<const Netdev*> InterfaceIndex::stacked_on(const Netdev& lower) const {
  std::vector<const Netdev*> uppers;
  for (auto [entry, last] = by_lower_.equal_range(lower.index); entry != last; ++entry) {
    uppers.push_back(entry->second);
  }
  return uppers;
}

}  // namespace rdmadoctor
