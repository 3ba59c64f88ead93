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

}  // namespace rdmadoctor
