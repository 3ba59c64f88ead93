#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "probes/facts/device.hpp"
#include "probes/facts/network.hpp"

namespace rdmadoctor {

// Finds a machine's interfaces without a search, because a host with many VFs has thousands.
class InterfaceIndex {
 public:
  explicit InterfaceIndex(const Network& network);

  // These return null if there is none.
  [[nodiscard]] const Netdev* named(std::string_view name) const;
  [[nodiscard]] const Netdev* numbered(int index) const;
  // The interface here that has a GID's address. The GID's interface index or name is not enough,
  // because one from another namespace can equal one of ours.
  [[nodiscard]] const Netdev* holding(const Gid& gid) const;

  // The VLANs, macvlans and IPoIB children that are directly on an interface.
  [[nodiscard]] std::vector<const Netdev*> stacked_on(const Netdev& lower) const;

 private:
  std::map<std::string_view, const Netdev*> by_name_;
  std::map<int, const Netdev*> by_index_;
  std::multimap<int, const Netdev*> by_lower_;
  std::map<decltype(Ip::bytes), const Netdev*> by_address_;
};

}  // namespace rdmadoctor
