#include "report/rules/kinds.hpp"

namespace rdmadoctor {

const FindingKind kinds::link_down{
    "link.down", Layer::link, "a port is down",
    "The port has no link: its interface is switched off, or it has no carrier. A down port with "
    "no address, beside one that works, looks unused and is only noted.",
    "Bring the interface up; then check the cable and the switch port."};

const FindingKind kinds::link_no_sm{
    "link.no-sm", Layer::link, "an InfiniBand port has a link, but no subnet manager has set it up",
    "The port stays in INIT or ARMED until a subnet manager gives it a LID and activates it.",
    "Start a subnet manager on the fabric, or find out why the one that runs does not reach this "
    "port."};

const FindingKind kinds::link_slow{
    "link.slow", Layer::link, "a port runs below its twins, or below the expected rate",
    "A link trains to the speed and width that the cable and both ports allow. A worn cable or a "
    "dirty connector leaves it ACTIVE at a fraction of its rate, and a collective operation then "
    "runs at the pace of that port.",
    "Reseat or replace the cable, and check which speeds the switch port allows."};

const FindingKind kinds::link_errors{
    "link.errors", Layer::link, "a port counts errors or lost packets",
    "Counters that rise during `link --watch` show a bad cable or transceiver, or loss somewhere "
    "on the path. Totals since boot may be old, and are only noted.",
    "For errors on the wire, clean or replace the cable. For loss, run `rdmadoctor peer`."};

const FindingKind kinds::link_flapping{
    "link.flapping", Layer::link, "a port goes down and comes back",
    "Each drop ends the port's connections, with retry or flush errors, while the port looks "
    "healthy a moment later. Drops since boot may be reboots of the switch, and are only noted.",
    "Reseat or replace the cable or transceiver, and read the switch's log."};

const FindingKind kinds::link_ipoib_down{
    "link.ipoib-down", Layer::link, "an active InfiniBand port's IP interface is down",
    "Plain verbs do not need IPoIB, but rdma_cm resolves addresses through it. It is reported only "
    "if the interface has an address, or if most of its twins are up.",
    "Bring the interface up. If it stays down, read the subnet manager's log about its broadcast "
    "group."};

const FindingKind kinds::link_pkey{
    "link.pkey", Layer::link, "the partition at index 0 does not reach other nodes",
    "Most programs use the partition key at index 0. If that is empty or a limited membership, two "
    "such nodes drop each other's packets, which ends in retry errors.",
    "Name the index of the full membership, as with NCCL_IB_PKEY, or have the subnet manager grant "
    "one."};

const FindingKind kinds::link_bond_degraded{
    "link.bond-degraded", Layer::link, "a bond under a port has a member that is down or slow",
    "The port stays ACTIVE on the other members, with less bandwidth or nothing to fail over to. "
    "With unequal members, a connection's speed depends on which it is hashed to.",
    "Bring the member up, and check its cable and switch port."};

const FindingKind kinds::device_zero_guid{
    "device.zero-guid", Layer::link, "a device's node GUID is zero",
    "A virtual function has no GUID until its host gives it one. Plain verbs work, but librdmacm "
    "finds devices by GUID, so rping and libfabric fail. EFA has none by design.",
    "On the host, set the function's GUID or, on Ethernet, its MAC address; then unbind and bind "
    "its driver."};

const FindingKind kinds::pcie_degraded{
    "pcie.degraded", Layer::link, "a PCIe link runs below what both its ends can do",
    "A link between the adapter and the CPU trained to fewer lanes or a lower speed, which caps "
    "the bandwidth whatever the port's rate. A fast card in a slower slot is not reported.",
    "Reseat the card and its riser, and check the slot's settings in the BIOS."};

const FindingKind kinds::netns_no_netdev{
    "netns.no-netdev", Layer::addressing, "a port's network interface is in another namespace",
    "RoCE and iWARP take their addresses from a network interface, and this namespace has none of "
    "the port's. The port looks ACTIVE, but rdma_cm fails with ENODEV. On upstream kernels plain "
    "verbs can borrow the host's GID; on vendor kernels they cannot.",
    "Use the host's network, or give the container an interface on the adapter: a macvlan, or a "
    "virtual function."};

const FindingKind kinds::gid_no_address{
    "gid.no-address", Layer::addressing, "a port's interface has no address at all",
    "A RoCE GID works only while its address is assigned, and iWARP needs an address too. The "
    "default GID in slot 0 is listed even when it is not assigned.",
    "Give the interface an IP address."};

const FindingKind kinds::gid_link_local_only{
    "gid.link-local-only", Layer::addressing, "a port has only a link-local GID",
    "With no IPv4 or routable IPv6 address, the port reaches only its own Ethernet segment, and "
    "programs that look for an IPv4 GID find none.",
    "Give the interface an IP address; a GID for it appears at once."};

const FindingKind kinds::route_shared_subnet{
    "route.shared-subnet", Layer::addressing,
    "several interfaces share a subnet, and answer ARP for each other",
    "Linux answers ARP for any of its addresses on any interface. TCP does not mind, but RoCE "
    "packets that reach the wrong adapter are dropped, so connections fail or are rejected now and "
    "then.",
    "Give each interface its own subnet, or set arp_ignore and arp_announce and route by source "
    "address."};

const FindingKind kinds::addr_unresolved{
    "addr.unresolved", Layer::addressing, "the name has no address",
    "The name service does not know the host, so rdma_getaddrinfo cannot either.",
    "Check the spelling, /etc/hosts and DNS, or give an address."};

const FindingKind kinds::addr_not_rdma{
    "addr.not-rdma", Layer::addressing, "an address does not lead to an RDMA device",
    "rdma_cm follows the IP routing table. The route for this address leaves by an interface that "
    "has no RDMA device, or there is no route, or the neighbour does not answer. Often the name or "
    "address is the peer's management one.",
    "Use the peer's address on the RDMA network, or route this one through an RDMA interface."};

const FindingKind kinds::addr_ib_first{
    "addr.ib-first", Layer::addressing, "rdma_getaddrinfo puts an AF_IB entry first",
    "When ibacm answers, librdmacm puts a native InfiniBand address in front of the IP one, "
    "whatever the hints ask for. A client that takes the first entry is rejected by a server that "
    "listens on IP; one that sets the route data must also consume the ROUTE_RESOLVED event that "
    "follows.",
    "Make the client walk ai_next to the family that it wants, or stop ibacm if nothing needs it."};

const FindingKind kinds::env_gid_index{
    "env.gid-index", Layer::environment, "a GID index is pinned to a slot that will not work",
    "NCCL_IB_GID_INDEX, UCX_IB_GID_INDEX or the like names a slot that is empty, belongs to "
    "another namespace, or is only link-local. Indexes differ between hosts and pods, and move "
    "when addresses change.",
    "Unset it: NCCL from 2.21.5 and UCX choose a good GID themselves. `rdmadoctor gids` shows "
    "which."};

const FindingKind kinds::env_device_filter{
    "env.device-filter", Layer::environment,
    "a device filter in the environment selects no usable port",
    "NCCL_IB_HCA, UCX_NET_DEVICES or the like names devices that are absent or unusable here. NCCL "
    "then goes on over TCP, far slower.",
    "Unset it, or name the usable ports that `rdmadoctor devices` lists."};

const FindingKind kinds::rxe_module_missing{
    "rxe.module-missing", Layer::softroce, "the SoftRoCE module, rdma_rxe, cannot be loaded",
    "The module is not installed for the running kernel, or loading it is disabled. Cloud kernels "
    "often keep it in a package of its own, and some kernels are built without it.",
    "Install the kernel's extra modules, or boot the distribution's standard kernel."};

const FindingKind kinds::rxe_port_taken{
    "rxe.port-taken", Layer::softroce, "another socket holds UDP port 4791",
    "SoftRoCE receives on UDP 4791 and cannot start while anything else is bound to it. The kernel "
    "logs \"Failed to create IPv4 UDP tunnel\".",
    "Stop what holds the port, or move it to another."};

const FindingKind kinds::rxe_wrong_netns{
    "rxe.wrong-netns", Layer::softroce, "SoftRoCE cannot carry traffic in this network namespace",
    "Before Linux 7.1, SoftRoCE sends and receives only in the first network namespace; from 7.1, "
    "in each namespace in which a link was added. Elsewhere its port is ACTIVE and loopback works, "
    "but no packet reaches a peer.",
    "Set SoftRoCE up on the host and use the host's network, or on Linux 7.1 or later add the link "
    "from inside the namespace."};

const FindingKind kinds::rxe_no_privilege{
    "rxe.no-privilege", Layer::softroce, "changing SoftRoCE links needs more privilege",
    "Adding or deleting an RDMA link needs CAP_NET_ADMIN in the host's user namespace, and loading "
    "the module needs root.",
    "Run the command as root on the host."};

const FindingKind kinds::rxe_bad_netdev{
    "rxe.bad-netdev", Layer::softroce, "SoftRoCE cannot be put on that interface",
    "The interface does not exist, is a VLAN, belongs to a bridge or bond, is not Ethernet or is "
    "down; or none was named and there is no obvious one.",
    "Name an Ethernet interface with --netdev. For a VLAN, name its parent: the VLAN's addresses "
    "then get GIDs too."};

const FindingKind kinds::rxe_refused{
    "rxe.refused", Layer::softroce, "a SoftRoCE link could not be added or removed",
    "The kernel refused for another reason, the name is in use, or the device to remove is not "
    "SoftRoCE. The evidence says which.",
    "See the evidence and the kernel log."};

const FindingKind kinds::loopback_failed{
    "loopback.failed", Layer::loopback, "a port cannot carry data even to itself",
    "The device opens and registers memory, but two queue pairs on the same port could not "
    "exchange a message. The evidence names the step.",
    "Read the kernel log. If options were given, try without them."};

}  // namespace rdmadoctor
