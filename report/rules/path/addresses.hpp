#pragma once

#include <utility>

#include "probes/facts/options.hpp"
#include "report/engine/port_view.hpp"

namespace rdmadoctor {

// The end of a path that uses this GID; on RoCE and iWARP also its IP address, for rdma_cm.
PortAddress address_of(const PortView& view, const Gid* gid);

// The GID that --gid-index names, or else the best.
const Gid* chosen_gid(const PortView& view, const TrafficOptions& traffic);

// False if --mtu is more than the port has.
inline bool allows_mtu(const PortAddress& port, const TrafficOptions& traffic) {
  return std::cmp_less_equal(traffic.mtu.value_or(0), port.mtu);
}

// One of the addresses that a port can use as its end of a path.
struct CandidateAddress {
  PortAddress address;
  int prefix = 0;
};
using CandidateAddresses = std::vector<CandidateAddress>;
// With `gid_index`, only the address of that GID.
CandidateAddresses candidate_addresses(const PortView& view, std::optional<int> gid_index);
CandidateAddresses candidates_in(const PortList& ports, std::optional<int> gid_index);

}  // namespace rdmadoctor
