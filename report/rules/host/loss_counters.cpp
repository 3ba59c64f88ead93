#include "report/rules/host/loss_counters.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint64_t fewest_loss_events = 3;
constexpr std::uint64_t packets_per_loss_event = 10'000;

// These are the names that rxe, mlx5, bnxt_re, irdma and ionic use. EFA's retrans_pkts counts only
// SRD, whose retransmissions are normal, and its rx_drops also counts datagrams that found no
// receive.
constexpr std::array loss_counter_names{"completer_retry_err", "duplicate_request",
                                        "out_of_seq_request",  "rcvd_seq_err",
                                        "implied_nak_seq_err", "local_ack_timeout_err",
                                        "out_of_sequence",     "packet_seq_err",
                                        "roce_adp_retrans",    "dup_req",
                                        "oos_drop_count",      "seq_err_naks_rcvd",
                                        "to_retransmits",      "tcpRetransSegs",
                                        "RetransSegs",         "req_rx_pkt_seq_err",
                                        "resp_rx_outouf_seq",  "req_rx_impl_nak_seq_err",
                                        "resp_rx_dup_request", "tx_rdma_ack_timeout",
                                        "tx_rdma_retx_pkts"};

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

bool is_enough_loss(std::uint64_t events, std::uint64_t packets) {
  return events >= fewest_loss_events && events >= packets / packets_per_loss_event;
}

}  // namespace rdmadoctor
