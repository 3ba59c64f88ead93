#include "report/explain/catalogue.hpp"

#include <stdexcept>

namespace rdmadoctor {
namespace {

using enum Layer;
using Entry = CatalogueEntry;

constexpr std::array entries{
    Entry{
        "kernel.no-rdma", kernel, "the kernel has no RDMA support",
        "The kernel answers no RDMA netlink and has no /sys/class/infiniband: it was built without "
        "RDMA, its ib_core module is not installed, or this is a sandbox with a kernel of its own. "
        "ibv_devinfo prints \"Failed to get IB devices list: Function not implemented\".",
        "Load ib_core, install the kernel's extra modules, or boot a distribution's standard "
        "kernel. A container has its host's kernel, so nothing in the image can cure this."},
    Entry{"device.none", kernel, "there is no RDMA device, or not the one that was named",
          "The kernel supports RDMA, but no driver has registered a device, none matches "
          "--device, or there are fewer than --expect-ports. ibv_devinfo prints \"No IB devices "
          "found\".",
          "With an RDMA adapter, load its driver. Without one, `rdmadoctor rxe setup` makes a "
          "SoftRoCE device on any Ethernet interface."},
    Entry{"device.driver-missing", kernel, "an adapter could do RDMA, but has no RDMA device",
          "Most adapters have one driver for networking and another for RDMA, such as mlx5_core "
          "and mlx5_ib, or ice and irdma. The second is not loaded, or RDMA is switched off in the "
          "adapter. Beside a usable port this is only noted, since the adapter may not be meant "
          "for RDMA.",
          "Load the RDMA module. If it is loaded, read the kernel log and check the adapter's RDMA "
          "settings."},
    Entry{"device.removed", kernel, "a device disappeared during the run",
          "The kernel listed the device when the run began and no longer does: its driver was "
          "unloaded or reset, its link was deleted, or it moved to another namespace.",
          "Run again. If nobody removed it, the kernel log says why the driver did."},
    Entry{"netns.exclusive", kernel, "the RDMA devices belong to another network namespace",
          "In exclusive mode a device is visible only in the one network namespace that owns it, "
          "and none is in this one. Passing in the nodes of /dev/infiniband does not change that.",
          "Use the host's network, or move a device into this namespace, as the RDMA CNI plugin "
          "does for pods."},
    Entry{
        "probe.timeout", kernel, "a call into the RDMA stack did not return",
        "A driver, a provider library or ibacm blocked, or --timeout ran out. A program that makes "
        "the same call would hang. The evidence names the call; other devices are still checked.",
        "Read the kernel log for the device. If ibacm is named, restart it. If the limit was "
        "--timeout, raise it."},
    Entry{"probe.crashed", kernel, "a call into the RDMA stack crashed",
          "The process that made the call died, as any program would. The usual cause is a "
          "provider library from another build than libibverbs.",
          "Install libibverbs and its providers from one release, and keep other copies out of "
          "LD_LIBRARY_PATH."},
    Entry{"node.missing", nodes, "a device's node is not in /dev/infiniband",
          "Programs reach a device through /dev/infiniband/uverbsN. A container gets none unless "
          "it is passed in, nor does a systemd service with PrivateDevices. On a host, the "
          "ib_uverbs module may be missing. ibv_devinfo prints \"No IB devices found\", or before "
          "rdma-core 32 \"Failed to open device\".",
          "Pass in the uverbs nodes that are needed, and rdma_cm. --privileged is not needed, nor "
          "the whole directory, whose umad and issm nodes give control of the fabric."},
    Entry{"node.stale", nodes, "a node is not the device that the kernel means",
          "The file is not a character device, or has another number than the kernel expects. "
          "Numbers change when a driver is reloaded, and a container keeps those that it started "
          "with.",
          "Start the container again, or make the node anew with the right number."},
    Entry{"node.permission", nodes, "this user may not open a node",
          "Opening the node gives EACCES, from its mode or owner, from the directory's, or from "
          "SELinux or AppArmor. The kernel's default is mode 0666: RDMA does not need root.",
          "Restore the mode, or join the node's group. For a security module, allow the access in "
          "its policy."},
    Entry{"node.cgroup-denied", nodes, "the device cgroup forbids opening a node",
          "The node is there and looks right, but opening it gives EPERM. This is what comes of "
          "mounting /dev/infiniband as a volume or hostPath: the files appear, but the right to "
          "use them does not.",
          "Pass the nodes as devices: --device for docker and podman, a device plugin in "
          "Kubernetes, DeviceAllow in systemd."},
    Entry{"node.nodev-mount", nodes, "the nodes are on a filesystem mounted nodev",
          "No device can be opened through a mount with the nodev option, whatever its mode.",
          "Remount it with dev, or pass the nodes as devices instead of mounting them."},
    Entry{"cm.unavailable", nodes, "the connection manager, rdma_cm, cannot be used",
          "The rdma_ucm module, /dev/infiniband/rdma_cm or librdmacm is missing or out of reach. "
          "Programs that connect by plain verbs, such as NCCL, still work. rping, rsockets, "
          "libfabric's verbs provider and all of iWARP do not.",
          "Load rdma_ucm, pass in /dev/infiniband/rdma_cm, and install librdmacm."},
    Entry{"library.missing", userspace, "libibverbs is not installed, or does not load",
          "Every RDMA program needs libibverbs.so.1. Some, such as NCCL, fall back to TCP without "
          "a word when it is missing.",
          "Install the distribution's libibverbs and providers, in the image if this is a "
          "container."},
    Entry{"provider.missing", userspace, "the provider library for a device is not installed",
          "libibverbs needs a provider for each kind of device, and a .driver file that names it. "
          "Debian and Ubuntu only recommend the package that has them, so slim images lack it. "
          "ibv_devinfo prints \"No IB devices found\".",
          "Install ibverbs-providers, or on Red Hat and SUSE systems libibverbs."},
    Entry{"provider.mismatch", userspace,
          "the provider does not fit libibverbs, the kernel or the adapter",
          "The provider is from another release than libibverbs, rejects the kernel driver's ABI, "
          "or is older than the adapter: Intel's E810, for one, needs rdma-core 37. In general the "
          "host's and a container's releases need not be equal.",
          "Install libibverbs and the providers from one release that is new enough. With a "
          "vendor's kernel driver, use the vendor's libraries."},
    Entry{"device.unusable", userspace, "a device will not open, or will not register memory",
          "The node, the provider and the limits look right, yet the driver refuses. The evidence "
          "has the call and its errno.",
          "Read the kernel log, where drivers give their reasons."},
    Entry{"fabric.no-verbs", userspace, "libfabric or UCX was built without verbs",
          "The library cannot use any RDMA device, however healthy: `fi_info -p verbs` prints \"No "
          "data available\", and UCX falls back to TCP. It is a warning only when the environment "
          "selects that library.",
          "Install the distribution's build, or rebuild it with the headers of libibverbs and "
          "librdmacm present."},
    Entry{"cgroup.limit", limits, "the rdma cgroup allows no more RDMA resources",
          "rdma.max limits open devices (hca_handle) and objects such as queue pairs and memory "
          "regions (hca_object). Past it, calls fail with EAGAIN. The limits of parent cgroups "
          "apply too.",
          "Raise the limit in the rdma.max file that the evidence names."},
    Entry{"memlock.low", limits, "too little memory may be pinned",
          "Registered memory counts against the soft memlock limit, unless the process has "
          "CAP_IPC_LOCK in the host's user namespace. Past it, ibv_reg_mr fails with ENOMEM, or on "
          "old SoftRoCE with EINVAL. Small programs work and larger ones fail: one rsocket pins "
          "over 256 KiB. Under 1 MiB this is a failure; under 1 GiB a warning, or a note with "
          "software devices only.",
          "Raise the limit where it is inherited from: the container runtime, the systemd unit, "
          "Slurm or the login."},
    Entry{"link.down", link, "a port is down",
          "The port has no link: its interface is switched off, or it has no carrier. A down port "
          "with no address, beside one that works, looks unused and is only noted.",
          "Bring the interface up; then check the cable and the switch port."},
    Entry{"link.no-sm", link, "an InfiniBand port has a link, but no subnet manager has set it up",
          "The port stays in INIT or ARMED until a subnet manager gives it a LID and activates it.",
          "Start a subnet manager on the fabric, or find out why the one that runs does not reach "
          "this port."},
    Entry{"link.slow", link, "a port runs below its twins, or below the expected rate",
          "A link trains to the speed and width that the cable and both ports allow. A worn cable "
          "or a dirty connector leaves it ACTIVE at a fraction of its rate, and a collective "
          "operation then runs at the pace of that port.",
          "Reseat or replace the cable, and check which speeds the switch port allows."},
    Entry{"link.errors", link, "a port counts errors or lost packets",
          "Counters that rise during `link --watch` show a bad cable or transceiver, or loss "
          "somewhere on the path. Totals since boot may be old, and are only noted.",
          "For errors on the wire, clean or replace the cable. For loss, run `rdmadoctor peer`."},
    Entry{"link.flapping", link, "a port goes down and comes back",
          "Each drop ends the port's connections, with retry or flush errors, while the port looks "
          "healthy a moment later. Drops since boot may be reboots of the switch, and are only "
          "noted.",
          "Reseat or replace the cable or transceiver, and read the switch's log."},
    Entry{"link.ipoib-down", link, "an active InfiniBand port's IP interface is down",
          "Plain verbs do not need IPoIB, but rdma_cm resolves addresses through it. It is "
          "reported only if the interface has an address, or if most of its twins are up.",
          "Bring the interface up. If it stays down, read the subnet manager's log about its "
          "broadcast group."},
    Entry{"link.pkey", link, "the partition at index 0 does not reach other nodes",
          "Most programs use the partition key at index 0. If that is empty or a limited "
          "membership, two such nodes drop each other's packets, which ends in retry errors.",
          "Name the index of the full membership, as with NCCL_IB_PKEY, or have the subnet manager "
          "grant one."},
    Entry{"link.bond-degraded", link, "a bond under a port has a member that is down or slow",
          "The port stays ACTIVE on the other members, with less bandwidth or nothing to fail over "
          "to. With unequal members, a connection's speed depends on which it is hashed to.",
          "Bring the member up, and check its cable and switch port."},
    Entry{"device.zero-guid", link, "a device's node GUID is zero",
          "A virtual function has no GUID until its host gives it one. Plain verbs work, but "
          "librdmacm finds devices by GUID, so rping and libfabric fail. EFA has none by design.",
          "On the host, set the function's GUID or, on Ethernet, its MAC address; then unbind and "
          "bind its driver."},
    Entry{"pcie.degraded", link, "a PCIe link runs below what both its ends can do",
          "A link between the adapter and the CPU trained to fewer lanes or a lower speed, which "
          "caps the bandwidth whatever the port's rate. A fast card in a slower slot is not "
          "reported.",
          "Reseat the card and its riser, and check the slot's settings in the BIOS."},
    Entry{"netns.no-netdev", addressing, "a port's network interface is in another namespace",
          "RoCE and iWARP take their addresses from a network interface, and this namespace has "
          "none of the port's. The port looks ACTIVE, but rdma_cm fails with ENODEV. On upstream "
          "kernels plain verbs can borrow the host's GID; on vendor kernels they cannot.",
          "Use the host's network, or give the container an interface on the adapter: a macvlan, "
          "or a virtual function."},
    Entry{"gid.no-address", addressing, "a port's interface has no address at all",
          "A RoCE GID works only while its address is assigned, and iWARP needs an address too. "
          "The default GID in slot 0 is listed even when it is not assigned.",
          "Give the interface an IP address."},
    Entry{"gid.link-local-only", addressing, "a port has only a link-local GID",
          "With no IPv4 or routable IPv6 address, the port reaches only its own Ethernet segment, "
          "and programs that look for an IPv4 GID find none.",
          "Give the interface an IP address; a GID for it appears at once."},
    Entry{"route.shared-subnet", addressing,
          "several interfaces share a subnet, and answer ARP for each other",
          "Linux answers ARP for any of its addresses on any interface. TCP does not mind, but "
          "RoCE packets that reach the wrong adapter are dropped, so connections fail or are "
          "rejected now and then.",
          "Give each interface its own subnet, or set arp_ignore and arp_announce and route by "
          "source address."},
    Entry{"addr.unresolved", addressing, "the name has no address",
          "The name service does not know the host, so rdma_getaddrinfo cannot either.",
          "Check the spelling, /etc/hosts and DNS, or give an address."},
    Entry{
        "addr.not-rdma", addressing, "an address does not lead to an RDMA device",
        "rdma_cm follows the IP routing table. The route for this address leaves by an interface "
        "that has no RDMA device, or there is no route, or the neighbour does not answer. Often "
        "the name or address is the peer's management one.",
        "Use the peer's address on the RDMA network, or route this one through an RDMA interface."},
    Entry{"addr.ib-first", addressing, "rdma_getaddrinfo puts an AF_IB entry first",
          "When ibacm answers, librdmacm puts a native InfiniBand address in front of the IP one, "
          "whatever the hints ask for. A client that takes the first entry is rejected by a server "
          "that listens on IP; one that sets the route data must also consume the ROUTE_RESOLVED "
          "event that follows.",
          "Make the client walk ai_next to the family that it wants, or stop ibacm if nothing "
          "needs it."},
    Entry{"env.gid-index", environment, "a GID index is pinned to a slot that will not work",
          "NCCL_IB_GID_INDEX, UCX_IB_GID_INDEX or the like names a slot that is empty, belongs to "
          "another namespace, or is only link-local. Indexes differ between hosts and pods, and "
          "move when addresses change.",
          "Unset it: NCCL from 2.21.5 and UCX choose a good GID themselves. `rdmadoctor gids` "
          "shows which."},
    Entry{"env.device-filter", environment,
          "a device filter in the environment selects no usable port",
          "NCCL_IB_HCA, UCX_NET_DEVICES or the like names devices that are absent or unusable "
          "here. NCCL then goes on over TCP, far slower.",
          "Unset it, or name the usable ports that `rdmadoctor devices` lists."},
    Entry{"rxe.module-missing", softroce, "the SoftRoCE module, rdma_rxe, cannot be loaded",
          "The module is not installed for the running kernel, or loading it is disabled. Cloud "
          "kernels often keep it in a package of its own, and some kernels are built without it.",
          "Install the kernel's extra modules, or boot the distribution's standard kernel."},
    Entry{"rxe.port-taken", softroce, "another socket holds UDP port 4791",
          "SoftRoCE receives on UDP 4791 and cannot start while anything else is bound to it. The "
          "kernel logs \"Failed to create IPv4 UDP tunnel\".",
          "Stop what holds the port, or move it to another."},
    Entry{"rxe.wrong-netns", softroce, "SoftRoCE cannot carry traffic in this network namespace",
          "Before Linux 7.1, SoftRoCE sends and receives only in the first network namespace; from "
          "7.1, in each namespace in which a link was added. Elsewhere its port is ACTIVE and "
          "loopback works, but no packet reaches a peer.",
          "Set SoftRoCE up on the host and use the host's network, or on Linux 7.1 or later add "
          "the link from inside the namespace."},
    Entry{"rxe.no-privilege", softroce, "changing SoftRoCE links needs more privilege",
          "Adding or deleting an RDMA link needs CAP_NET_ADMIN in the host's user namespace, and "
          "loading the module needs root.",
          "Run the command as root on the host."},
    Entry{"rxe.bad-netdev", softroce, "SoftRoCE cannot be put on that interface",
          "The interface does not exist, is a VLAN, belongs to a bridge or bond,"
          "  is not Ethernet or is down; or none was named "
          "and there is no obvious one.",
          "Name an Ethernet interface with --netdev. For a VLAN, name its parent: the VLAN's "
          "addresses then get GIDs too."},
    Entry{"rxe.refused", softroce, "a SoftRoCE link could not be added or removed",
          "The kernel refused for another reason, the name is in use, or the device to remove is "
          "not SoftRoCE. The evidence says which.",
          "See the evidence and the kernel log."},
    Entry{"loopback.failed", loopback, "a port cannot carry data even to itself",
          "The device opens and registers memory, but two queue pairs on the same port could not "
          "exchange a message. The evidence names the step.",
          "Read the kernel log. If options were given, try without them."},
    Entry{"peer.unreachable", path, "the other end cannot be reached, or was lost",
          "The control connection, plain TCP, could not be made or broke: `rdmadoctor serve` is "
          "not running there, a firewall is in the way, another program has the port, or the peer "
          "or its link went down. It says nothing about RDMA itself.",
          "Start `rdmadoctor serve` on the peer, and allow TCP to its port, 18600 by default."},
    Entry{"peer.refused", path, "the other end will not run the test",
          "The server wants another secret, speaks another version of the protocol, has too many "
          "clients, or was asked for more than its limits allow.",
          "The evidence gives the server's reason."},
    Entry{
        "path.no-common-gid", path, "the two ends have no kind of RDMA address in common",
        "A path needs the same fabric at both ends. On RoCE it also needs GIDs of the same version "
        "and IP family, and on InfiniBand a shared partition. Programs fail at ibv_modify_qp, with "
        "EINVAL.",
        "Give both RDMA interfaces an address of one family, or put both ports in one partition."},
    Entry{"path.no-route", path, "no route leads from one RDMA interface to the other",
          "RoCE follows the IP routing table, and must leave by the interface of its GID. A route "
          "through the management network does not count. Programs fail at ibv_modify_qp, with "
          "ENETUNREACH or ETIMEDOUT.",
          "Add a route at each end through the RDMA network, or put both in one subnet."},
    Entry{"path.blocked", path, "RDMA packets do not get through",
          "TCP connects, but the smallest RDMA message does not arrive. RoCE v2 is UDP to port "
          "4791 in both directions, replies too, so a stateful firewall needs a rule at each end. "
          "Programs report status 12, retries exceeded; on SoftRoCE the usual retry count of 7 "
          "means for ever, so perftest just hangs.",
          "Allow UDP 4791 in the firewalls and security groups of both machines."},
    Entry{"path.mtu", path, "large packets vanish on the way",
          "Both ends use a larger MTU than a hop between them passes. RDMA neither fragments nor "
          "discovers the path MTU, so programs connect, pass small messages, and hang on the first "
          "large one.",
          "Raise the MTU of the hops between, or lower that of both interfaces."},
    Entry{"path.mtu-mismatch", path, "the two ends have different MTUs",
          "Programs that agree on the smaller one work. Others, and rdma_cm from the end with the "
          "larger one, send packets that the other end cannot take. It is a failure when a test "
          "broke on it.",
          "Set the same MTU on both interfaces."},
    Entry{"path.failed", path, "a test failed on a path that is otherwise open",
          "Small messages pass, but a larger or longer test ended in an error. Very heavy loss "
          "does this, as does an operation that a device does not support.",
          "Read the evidence, the counters of both ports and both kernel logs."},
    Entry{"path.loss", path, "packets are lost, and sent again",
          "Both ends counted sequence errors or retransmissions, at least one in 10,000 packets, "
          "and did so again on a retest. RDMA resends everything after a lost packet, so a little "
          "loss costs much bandwidth.",
          "Find the hop that drops. On RoCE hardware, check PFC or ECN for the traffic class in "
          "use."},
    Entry{"path.stalls", path, "transfers pause",
          "Completions stopped for far longer than usual, and did so again on a retest. A CPU "
          "quota does this every 100 ms; so do busy or stolen CPUs, and pause frames.",
          "If the evidence shows throttling, raise the CPU limit. Otherwise look at the load and "
          "at flow control."},
    Entry{"path.corrupt", path, "data arrived, but not as it was sent",
          "A transfer completed without error and its content was wrong. Packets carry a checksum, "
          "so suspect memory, PCIe, the IOMMU, or the driver.",
          "Take the machine out of service, and check its hardware error logs and firmware."},
    Entry{"path.slow", path, "bandwidth or latency misses the expectation",
          "The best figure measured is short of --min-bandwidth or over --max-latency, or could "
          "not be measured.",
          "Check the link rate, the PCIe link, the MTU and the load on both ends."},
    Entry{"cm.failed", path, "rdma_cm does not work",
          "An rdma_cm connection or lookup was needed and failed. Verbs programs may still work; "
          "iWARP cannot without it.",
          "The evidence names the step. Check that rdma_ucm, /dev/infiniband/rdma_cm and librdmacm "
          "are there at both ends."},
    Entry{"rsocket.failed", path, "rsockets do not work, though rdma_cm does",
          "rsockets, which rcopy and rstream use, ask more of a device than a plain connection: "
          "long queues, inline data, and over 256 KiB of pinned memory at each end. A memlock "
          "limit under 1 MiB is reported as memlock.low instead.",
          "Check the settings in /etc/rdma/rsocket, and the kernel log at both ends."},
};

}  // namespace

std::span<const CatalogueEntry> catalogue() {
  static const auto all = [] {
    std::vector<Entry> joined(entries.begin(), entries.end());
    joined.insert(joined.end(), mesh_entries().begin(), mesh_entries().end());
    return joined;
  }();
  return all;
}

const CatalogueEntry* find_in_catalogue(std::string_view id) {
  const auto all = catalogue();
  return find_where(all, [&](const Entry& entry) { return entry.id == id; });
}

const CatalogueEntry& catalogue_entry(std::string_view id) {
  const auto* entry = find_in_catalogue(id);
  if (entry == nullptr) {
    throw std::logic_error(fmt::format("{} is not in the catalogue", id));
  }
  return *entry;
}

Strings finding_ids() {
  Strings ids;
  for (const auto& entry : catalogue()) {
    ids.emplace_back(entry.id);
  }
  return ids;
}

}  // namespace rdmadoctor
