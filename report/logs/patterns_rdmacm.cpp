#include <cerrno>

#include "report/logs/patterns.hpp"

namespace rdmadoctor {
namespace {

constexpr std::string_view resolution =
    "rdma_cm_event_addr_error; rdma_resolve_addr|rdma_create_ep & FAILED|no such device";

constexpr auto rdmacm_table = std::to_array<LogPattern>({
    {"rdmacm.unavailable",
     "librdmacm",
     "rdma_create_event_channel & FAILED|no such; rdma_getaddrinfo & no such device;"
     "failed to create rdma cm event channel|unable to get rdma device list|unable to open "
     "/dev/infiniband/rdma_cm",
     {"librdmacm cannot start: it sees no device, or not its own node.",
      "provider.missing node.missing cm.unavailable device.none", "", "check"}},
    {"rdmacm.rejected",
     "librdmacm",
     "rdma_cm_event_rejected; connect rejected: status; unexpected cm event & blka 8;"
     "rdma_connect & connection refused",
     {"The other machine answered, and refused the connection.", "cm.failed route.shared-subnet",
      "nothing listens on that port and address;the server's backlog or resources are exhausted",
      "peer HOST"},
     Reading::rejection},
    {"rdmacm.unreachable",
     "librdmacm",
     "rdma_cm_event_unreachable; unexpected cm event & blka 7",
     {"The connection request was never answered.", "path.blocked path.no-common-gid cm.failed",
      "the peer is down, or has no RDMA device on that address", "peer HOST"}},
    {"rdmacm.no-neighbour",
     "librdmacm",
     resolution,
     {"Nobody answered ARP or neighbour discovery for the peer's address.",
      "path.no-route peer.unreachable", "", "addrinfo HOST"},
     Reading::error_number,
     ETIMEDOUT},
    {"rdmacm.address",
     "librdmacm",
     resolution,
     {"The address does not lead to an RDMA device.", "netns.no-netdev addr.not-rdma path.no-route",
      "the device's node GUID is zero", "addrinfo HOST"}},
    {"rdmacm.port-taken",
     "librdmacm",
     "rdma_bind_addr|rdma_listen",
     {"The rdma_cm port is taken. These ports are apart from TCP's on InfiniBand and RoCE.", "",
      "an earlier run still holds it, as \"rdma resource show cm_id\" shows", ""},
     Reading::error_number,
     EADDRINUSE},
    {"rdmacm.bind",
     "librdmacm",
     "rdma_bind_addr & FAILED|no such device",
     {"The local address is in no GID table, or its port is taken.",
      "addr.not-rdma netns.no-netdev",
      "an earlier run still holds the port;the NIC is in switchdev mode, or the address is on a "
      "VLAN over a bond",
      "gids"}},
    {"rdmacm.route",
     "librdmacm",
     "rdma_cm_event_route_error; rdma_resolve_route & FAILED",
     {"The address resolved, but no path to it was found.",
      "path.no-route link.no-sm netns.no-netdev",
      "the ports are in different partitions (pkey);an old kernel with SR-IOV in a container",
      "addrinfo HOST"}},
    {"rdmacm.connect",
     "librdmacm",
     "rdma_cm_event_connect_error",
     {"The connection was accepted, but its queue pair could not be set up.",
      "cm.failed path.mtu-mismatch path.no-common-gid", "", "peer HOST"}},
    {"rdmacm.rsocket",
     "librdmacm",
     "rconnect & rconnect failed|rconnect: & invalid argument|cannot allocate memory",
     {"An rsocket could not be set up. Each pins over 256 KiB, and old SoftRoCE reports a lack of "
      "that as an invalid argument.",
      "memlock.low rsocket.failed", "", "peer HOST --connect rsocket"}},
});

}  // namespace

std::span<const LogPattern> rdmacm_forms() {
  return rdmacm_table;
}

}  // namespace rdmadoctor
