#include "probes/facts/network.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor {

const Netdev* Network::named(std::string_view name) const {
  return netdevs.known() ? find_where(*netdevs, [&](const Netdev& it) { return it.name == name; })
                         : nullptr;
}

const Netdev* Network::numbered(int index) const {
  return netdevs.known() ? find_where(*netdevs, [&](const Netdev& it) { return it.index == index; })
                         : nullptr;
}

const Netdev* Network::holding(const Ip& ip) const {
  const auto has_it = [&](const Netdev& it) {
    return std::ranges::count(it.addresses, ip, &InterfaceAddress::ip) > 0;
  };
  return netdevs.known() ? find_where(*netdevs, has_it) : nullptr;
}

}  // namespace rdmadoctor
