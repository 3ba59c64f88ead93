#include "report/rules/kinds.hpp"

namespace rdmadoctor {

const FindingKind kinds::peer_unreachable{
    "peer.unreachable", Layer::path, "the other end cannot be reached, or was lost",
    "The control connection, plain TCP, could not be made or broke: `rdmadoctor serve` is not "
    "running there, a firewall is in the way, another program has the port, or the peer or its "
    "link went down. It says nothing about RDMA itself.",
    "Start `rdmadoctor serve` on the peer, and allow TCP to its port, 18600 by default."};

const FindingKind kinds::peer_refused{
    "peer.refused", Layer::path, "the other end will not run the test",
    "The server wants another secret, speaks another version of the protocol, has too many "
    "clients, or was asked for more than its limits allow.",
    "The evidence gives the server's reason."};

const FindingKind kinds::path_no_common_gid{
    "path.no-common-gid", Layer::path, "the two ends have no kind of RDMA address in common",
    "A path needs the same fabric at both ends. On RoCE it also needs GIDs of the same version and "
    "IP family, and on InfiniBand a shared partition. Programs fail at ibv_modify_qp, with EINVAL.",
    "Give both RDMA interfaces an address of one family, or put both ports in one partition."};

const FindingKind kinds::path_no_route{
    "path.no-route", Layer::path, "no route leads from one RDMA interface to the other",
    "RoCE follows the IP routing table, and must leave by the interface of its GID. A route "
    "through the management network does not count. Programs fail at ibv_modify_qp, with "
    "ENETUNREACH or ETIMEDOUT.",
    "Add a route at each end through the RDMA network, or put both in one subnet."};

const FindingKind kinds::path_blocked{
    "path.blocked", Layer::path, "RDMA packets do not get through",
    "TCP connects, but the smallest RDMA message does not arrive. RoCE v2 is UDP to port 4791 in "
    "both directions, replies too, so a stateful firewall needs a rule at each end. Programs "
    "report status 12, retries exceeded; on SoftRoCE the usual retry count of 7 means for ever, so "
    "perftest just hangs.",
    "Allow UDP 4791 in the firewalls and security groups of both machines."};

const FindingKind kinds::path_mtu{
    "path.mtu", Layer::path, "large packets vanish on the way",
    "Both ends use a larger MTU than a hop between them passes. RDMA neither fragments nor "
    "discovers the path MTU, so programs connect, pass small messages, and hang on the first large "
    "one.",
    "Raise the MTU of the hops between, or lower that of both interfaces."};

const FindingKind kinds::path_mtu_mismatch{
    "path.mtu-mismatch", Layer::path, "the two ends have different MTUs",
    "Programs that agree on the smaller one work. Others, and rdma_cm from the end with the larger "
    "one, send packets that the other end cannot take. It is a failure when a test broke on it.",
    "Set the same MTU on both interfaces."};

const FindingKind kinds::path_failed{
    "path.failed", Layer::path, "a test failed on a path that is otherwise open",
    "Small messages pass, but a larger or longer test ended in an error. Very heavy loss does "
    "this, as does an operation that a device does not support.",
    "Read the evidence, the counters of both ports and both kernel logs."};

const FindingKind kinds::path_loss{
    "path.loss", Layer::path, "packets are lost, and sent again",
    "Both ends counted sequence errors or retransmissions, at least one in 10,000 packets, and did "
    "so again on a retest. RDMA resends everything after a lost packet, so a little loss costs "
    "much bandwidth.",
    "Find the hop that drops. On RoCE hardware, check PFC or ECN for the traffic class in use."};

const FindingKind kinds::path_stalls{
    "path.stalls", Layer::path, "transfers pause",
    "Completions stopped for far longer than usual, and did so again on a retest. A CPU quota does "
    "this every 100 ms; so do busy or stolen CPUs, and pause frames.",
    "If the evidence shows throttling, raise the CPU limit. Otherwise look at the load and at flow "
    "control."};

const FindingKind kinds::path_corrupt{
    "path.corrupt", Layer::path, "data arrived, but not as it was sent",
    "A transfer completed without error and its content was wrong. Packets carry a checksum, so "
    "suspect memory, PCIe, the IOMMU, or the driver.",
    "Take the machine out of service, and check its hardware error logs and firmware."};

const FindingKind kinds::path_slow{
    "path.slow", Layer::path, "bandwidth or latency misses the expectation",
    "The best figure measured is short of --min-bandwidth or over --max-latency, or could not be "
    "measured.",
    "Check the link rate, the PCIe link, the MTU and the load on both ends."};

const FindingKind kinds::cm_failed{"cm.failed", Layer::path, "rdma_cm does not work",
                                   "An rdma_cm connection or lookup was needed and failed. Verbs "
                                   "programs may still work; iWARP cannot without it.",
                                   "The evidence names the step. Check that rdma_ucm, "
                                   "/dev/infiniband/rdma_cm and librdmacm are there at both ends."};

const FindingKind kinds::rsocket_failed{
    "rsocket.failed", Layer::path, "rsockets do not work, though rdma_cm does",
    "rsockets, which rcopy and rstream use, ask more of a device than a plain connection: long "
    "queues, inline data, and over 256 KiB of pinned memory at each end. A memlock limit under 1 "
    "MiB is reported as memlock.low instead.",
    "Check the settings in /etc/rdma/rsocket, and the kernel log at both ends."};

}  // namespace rdmadoctor
