#include "report/logs/codes.hpp"

namespace rdmadoctor {
namespace {

constexpr int no_syndrome = -1;
constexpr Interpretation device_fault{
    "The adapter failed a work request without a more exact reason.", "",
    "a firmware or driver fault, which the kernel log shows", "check"};

constexpr auto statuses = std::to_array<CompletionStatus>({
    {1,
     0x01,
     "LOC_LEN_ERR",
     "local length error",
     {"A message did not fit its buffer, or the port's limit.", "",
      "the receive buffer is too small (UD needs 40 more bytes);the ends disagree about the "
      "message size",
      "loopback"}},
    {2,
     0x02,
     "LOC_QP_OP_ERR",
     "local QP operation error",
     {"A work request does not suit its queue pair.", "provider.mismatch",
      "the program posted a malformed request", "loopback"}},
    {4,
     0x04,
     "LOC_PROT_ERR",
     "local protection error",
     {"The adapter could not reach a local buffer. If loopback passes, the fault is in that buffer "
      "or the way to it.",
      "",
      "with GPU memory: PCIe ACS or the IOMMU blocks GPUDirect;a wrong lkey, or a buffer outside "
      "its memory region",
      "loopback"}},
    {5,
     0x05,
     "WR_FLUSH_ERR",
     "work request flushed",
     {"A request was discarded because its queue pair had already failed or closed. The reason is "
      "an earlier error, here or at the peer.",
      "", "", "", MatchRole::consequence}},
    {6,
     0x06,
     "MW_BIND_ERR",
     "memory management operation error",
     {"Binding a memory window, or a fast registration, was refused.", "",
      "the region's rights or bounds do not allow it", "loopback"}},
    {7,
     0x10,
     "BAD_RESP_ERR",
     "bad response error",
     {"The peer answered with an unexpected packet.", "path.mtu-mismatch path.corrupt", "",
      "peer HOST"}},
    {8,
     0x11,
     "LOC_ACCESS_ERR",
     "local access error",
     {"An incoming write with immediate data hit memory that it may not write.", "",
      "the peer used a stale or wrong rkey", "peer HOST"}},
    {9,
     0x12,
     "REM_INV_REQ_ERR",
     "remote invalid request error",
     {"The peer received the request, and found it invalid.", "path.mtu-mismatch",
      "the peer's receive buffer is too small;its queue pair does not allow the operation, or so "
      "many reads",
      "peer HOST"}},
    {10,
     0x13,
     "REM_ACCESS_ERR",
     "remote access error",
     {"The peer refused access to its memory. The network works: look at the peer's registration, "
      "and for a failure in its log.",
      "",
      "a stale or wrong rkey, as after the peer's registration failed or was released;"
      "an address or length outside the region;the region lacks the remote right",
      "peer HOST"}},
    {11,
     0x14,
     "REM_OP_ERR",
     "remote operation error",
     {"The peer could not carry out the request. Its log has the reason.", "",
      "the peer posted a bad receive buffer;with GPU memory: PCIe ACS or the IOMMU at the peer",
      "peer HOST"}},
    {12,
     0x15,
     "RETRY_EXC_ERR",
     "transport retry counter exceeded",
     {"The peer never acknowledged a packet. If that is so from the start, suspect a firewall, GID "
      "or route; with large messages only, the MTU; under load, loss.",
      "path.blocked env.gid-index path.no-route path.mtu route.shared-subnet path.loss "
      "link.down",
      "the peer's process died first;the ports are in different partitions (pkey)", "peer HOST"}},
    {13,
     0x16,
     "RNR_RETRY_EXC_ERR",
     "RNR retry counter exceeded",
     {"The peer had no receive posted. The network works.", "path.stalls",
      "the program sends before its peer is ready", "peer HOST"}},
    {16,
     0x22,
     "REM_ABORT_ERR",
     "remote aborted error",
     {"The peer aborted the operation. Its log has the reason.", "", "", "peer HOST"}},
    {19, no_syndrome, "FATAL_ERR", "fatal error", device_fault},
    {20,
     no_syndrome,
     "RESP_TIMEOUT_ERR",
     "response timeout error",
     {"The peer's response did not come in time.", "path.blocked path.loss", "", "peer HOST"}},
    {21, no_syndrome, "GENERAL_ERR", "general error", device_fault},
});

constexpr Interpretation no_listener{
    "The other machine answered, but nothing listens on that rdma_cm port.",
    "cm.failed route.shared-subnet addr.not-rdma",
    "the server is not running, or listens on another port, address or address family",
    "peer HOST"};
constexpr Interpretation bad_address{"The other machine does not accept the path's addresses.",
                                     "path.no-common-gid route.shared-subnet cm.failed", "",
                                     "peer HOST"};

constexpr auto reasons = std::to_array<RejectReason>({
    {1, "no queue pair available"},
    {3, "no resources"},
    {4, "timeout"},
    {6, "invalid connection id"},
    {8, "invalid service id: no listener", no_listener},
    {10, "stale connection"},
    {12, "invalid GID", bad_address},
    {13, "invalid LID", bad_address},
    {26,
     "invalid MTU",
     {"The other machine cannot use the path's MTU.", "path.mtu-mismatch", "", "peer HOST"}},
    {27, "too few responder resources"},
    {28,
     "refused by the consumer",
     {"The server refused the connection, or its kernel found no listener for that address and "
      "namespace.",
      "cm.failed addr.ib-first netns.no-netdev route.shared-subnet",
      "the server's program rejected it, and its log says why", "peer HOST"}},
    {35, "vendor option not supported"},
});

}  // namespace

std::span<const CompletionStatus> completion_statuses() {
  return statuses;
}

const CompletionStatus* status_numbered(std::int64_t number) {
  return find_where(statuses, [&](const auto& status) { return status.number == number; });
}

const CompletionStatus* status_of_syndrome(std::int64_t syndrome) {
  return find_where(statuses, [&](const auto& status) { return status.mlx5_syndrome == syndrome; });
}

const CompletionStatus& general_error() {
  return statuses.back();
}

const RejectReason* reject_reason(std::int64_t number) {
  return find_where(reasons, [&](const auto& reason) { return reason.number == number; });
}

std::string_view mlx5_opcode_name(unsigned opcode) {
  static constexpr auto names = std::to_array<std::pair<unsigned, std::string_view>>({
      {0x00, "no operation"},
      {0x01, "send with invalidate"},
      {0x08, "RDMA write"},
      {0x09, "RDMA write with immediate"},
      {0x0a, "send"},
      {0x0b, "send with immediate"},
      {0x10, "RDMA read"},
      {0x11, "compare and swap"},
      {0x12, "fetch and add"},
      {0x1b, "local invalidate"},
      {0x25, "memory registration"},
  });
  const auto* found = find_where(names, [&](const auto& name) { return name.first == opcode; });
  return found == nullptr ? std::string_view() : found->second;
}

}  // namespace rdmadoctor
