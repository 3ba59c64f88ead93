#include "report/rules/host/loss_counters.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint64_t fewest_loss_events = 3;
constexpr std::uint64_t packets_per_loss_event = 10'000;

// These are the names that rxe, mlx5, bnxt_re and irdma use.
constexpr std::array loss_counter_names{"completer_retry_err", "duplicate_request",
                                        "out_of_seq_request",  "rcvd_seq_err",
                                        "implied_nak_seq_err", "local_ack_timeout_err",
                                        "out_of_sequence",     "packet_seq_err",
                                        "roce_adp_retrans",    "dup_req",
                                        "oos_drop_count",      "seq_err_naks_rcvd",
                                        "to_retransmits",      "tcpRetransSegs",
                                        "RetransSegs"};

constexpr std::array packet_counter_names{"sent_pkts", "rcvd_pkts",         "tx_pkts",
                                          "rx_pkts",   "port_xmit_packets", "port_rcv_packets"};

}  // namespace

Counters losses_among(Counters counters) {
  std::erase_if(counters, [](const auto& it) { return !contains(loss_counter_names, it.first); });
  return counters;
}

std::uint64_t largest_count(const Counters& counters) {
  return counters.empty()
             ? 0
             : std::ranges::max_element(counters, {}, &Counters::value_type::second)->second;
}

std::uint64_t packets_among(const Counters& counters) {
  std::uint64_t packets = 0;
  for (const auto& [name, count] : counters) {
    packets = contains(packet_counter_names, name) ? std::max(packets, count) : packets;
  }
  return packets;
}

bool is_enough_loss(std::uint64_t events, std::uint64_t packets) {
  return events >= fewest_loss_events && events >= packets / packets_per_loss_event;
}

}  // namespace rdmadoctor
