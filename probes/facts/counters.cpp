#include "probes/facts/counters.hpp"

#include <algorithm>
#include <array>

namespace rdmadoctor {

std::uint64_t packets_among(const Counters& counters) {
  // These are the names that rxe, bnxt_re, EFA and ionic use, and those of every InfiniBand port.
  static constexpr std::array names{"sent_pkts",         "rcvd_pkts",          "tx_pkts",
                                    "rx_pkts",           "tx_rdma_ucast_pkts", "rx_rdma_ucast_pkts",
                                    "port_xmit_packets", "port_rcv_packets"};
  std::uint64_t packets = 0;
  for (const auto& [name, count] : counters) {
    packets = contains(names, name) ? std::max(packets, count) : packets;
  }
  return packets;
}

}  // namespace rdmadoctor
