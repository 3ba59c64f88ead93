#include "report/logs/patterns.hpp"

namespace rdmadoctor {
namespace {

constexpr LogPattern completion(std::string_view id, std::string_view source,
                                std::string_view pattern) {
  return {id, source, pattern, {}, Reading::completion};
}

constexpr auto completions_table = std::to_array<LogPattern>({
    completion(
        "nccl.completion", "NCCL",
        "got completion|vendor err|vendor_err & net/ib|nccl;"
        "got completion|and vendor err & vendor err; vendor err |vendor err$ & error |status="),
    completion("perftest.completion", "perftest", "failed status & syndrom"),
    completion("ucx.completion", "UCX",
               "synd 0x0|synd 0x1|synd 0x2|synd 0x4|synd 0x5|synd 0x6 & vend 0x"),
    completion("kernel.completion", "kernel", "vendor syndrome 0x; wc error: & message:"),
    completion(
        "verbs.completion", "libibverbs",
        "transport retry count|rnr retry count & exceeded;"
        "work request flushed|wr flushed"
        "|local protection error|local qp operation error|remote invalid request error"
        "|ibv_wc_retry|ibv_wc_rnr|ibv_wc_rem_|ibv_wc_loc_|ibv_wc_wr_flush|ibv_wc_general"
        "|ibv_wc_fatal|ibv_wc_resp|ibv_wc_bad|ibv_wc_mw_bind;"
        "remote access error|remote operation error|local length error|local access error"
        "|bad response error|memory management operation error|memory bind operation error"
        " & cq |cqe|wc |wr_id|wrid|completion|rdma|mlx|opcode|error (10)|ALONE;"
        "vendor err |vendor err:|vendor_err|vend_err|cq completion failed|ibv_poll_cq failed;"
        "work completion & status; completion with error & qpn|wrid|wr_id|send |recv "),
    completion(cqe_form_id, "mlx5", ""),
    {cqe_heading_form_id,
     "mlx5",
     "got completion with error & mlx5|error:|error$; dump error cqe|error cqe on cqn",
     {"The adapter failed a work request. The reason is in the last line of the hex dump that "
      "follows, which is missing here.",
      "", "", ""},
     Reading::error_number,
     0,
     cqe_form_id},
    {"perftest.completion-heading",
     "perftest",
     "completion with error at & client|server",
     {"A work request failed. The line that begins \"Failed status\" says why.", "", "",
      "peer HOST", MatchRole::consequence},
     Reading::error_number,
     0,
     "perftest.completion"},
});

}  // namespace

std::span<const LogPattern> completion_forms() {
  return completions_table;
}

std::vector<const LogPattern*> all_forms() {
  std::vector<const LogPattern*> all;
  for (const auto table :
       {completion_forms(), program_forms(), verbs_forms(), rdmacm_forms(), kernel_forms()}) {
    for (const LogPattern& form : table) {
      all.push_back(&form);
    }
  }
  return all;
}

}  // namespace rdmadoctor
