#include "report/rules/kinds.hpp"

namespace rdmadoctor {

const FindingKind kinds::kernel_no_rdma{
    "kernel.no-rdma", Layer::kernel, "the kernel has no RDMA support",
    "The kernel answers no RDMA netlink and has no /sys/class/infiniband: it was built without "
    "RDMA, its ib_core module is not installed, or this is a sandbox with a kernel of its own. "
    "ibv_devinfo prints \"Failed to get IB devices list: Function not implemented\".",
    "Load ib_core, install the kernel's extra modules, or boot a distribution's standard kernel. A "
    "container has its host's kernel, so nothing in the image can cure this."};

const FindingKind kinds::device_none{
    "device.none", Layer::kernel, "there is no RDMA device, or not the one that was named",
    "The kernel supports RDMA, but no driver has registered a device, none matches --device, or "
    "there are fewer than --expect-ports. ibv_devinfo prints \"No IB devices found\".",
    "With an RDMA adapter, load its driver. Without one, `rdmadoctor rxe setup` makes a SoftRoCE "
    "device on any Ethernet interface."};

const FindingKind kinds::device_driver_missing{
    "device.driver-missing", Layer::kernel, "an adapter could do RDMA, but has no RDMA device",
    "Most adapters have one driver for networking and another for RDMA, such as mlx5_core and "
    "mlx5_ib, or ice and irdma. The second is not loaded, or RDMA is switched off in the adapter. "
    "Beside a usable port this is only noted, since the adapter may not be meant for RDMA.",
    "Load the RDMA module. If it is loaded, read the kernel log and check the adapter's RDMA "
    "settings."};

const FindingKind kinds::device_removed{
    "device.removed", Layer::kernel, "a device disappeared during the run",
    "The kernel listed the device when the run began and no longer does: its driver was unloaded "
    "or reset, its link was deleted, or it moved to another namespace.",
    "Run again. If nobody removed it, the kernel log says why the driver did."};

const FindingKind kinds::netns_exclusive{
    "netns.exclusive", Layer::kernel, "the RDMA devices belong to another network namespace",
    "In exclusive mode a device is visible only in the one network namespace that owns it, and "
    "none is in this one. Passing in the nodes of /dev/infiniband does not change that.",
    "Use the host's network, or move a device into this namespace, as the RDMA CNI plugin does for "
    "pods."};

const FindingKind kinds::probe_timeout{
    "probe.timeout", Layer::kernel, "a call into the RDMA stack did not return",
    "A driver, a provider library or ibacm blocked, or --timeout ran out. A program that makes the "
    "same call would hang. The evidence names the call; other devices are still checked.",
    "Read the kernel log for the device. If ibacm is named, restart it. If the limit was "
    "--timeout, raise it."};

const FindingKind kinds::probe_crashed{
    "probe.crashed", Layer::kernel, "a call into the RDMA stack crashed",
    "The process that made the call died, as any program would. The usual cause is a provider "
    "library from another build than libibverbs.",
    "Install libibverbs and its providers from one release, and keep other copies out of "
    "LD_LIBRARY_PATH."};

const FindingKind kinds::node_missing{
    "node.missing", Layer::nodes, "a device's node is not in /dev/infiniband",
    "Programs reach a device through /dev/infiniband/uverbsN. A container gets none unless it is "
    "passed in, nor does a systemd service with PrivateDevices. On a host, the ib_uverbs module "
    "may be missing. ibv_devinfo prints \"No IB devices found\", or before rdma-core 32 \"Failed "
    "to open device\".",
    "Pass in the uverbs nodes that are needed, and rdma_cm. --privileged is not needed, nor the "
    "whole directory, whose umad and issm nodes give control of the fabric."};

const FindingKind kinds::node_stale{
    "node.stale", Layer::nodes, "a node is not the device that the kernel means",
    "The file is not a character device, or has another number than the kernel expects. Numbers "
    "change when a driver is reloaded, and a container keeps those that it started with.",
    "Start the container again, or make the node anew with the right number."};

const FindingKind kinds::node_permission{
    "node.permission", Layer::nodes, "this user may not open a node",
    "Opening the node gives EACCES, from its mode or owner, from the directory's, or from SELinux "
    "or AppArmor. The kernel's default is mode 0666: RDMA does not need root.",
    "Restore the mode, or join the node's group. For a security module, allow the access in its "
    "policy."};

const FindingKind kinds::node_cgroup_denied{
    "node.cgroup-denied", Layer::nodes, "the device cgroup forbids opening a node",
    "The node is there and looks right, but opening it gives EPERM. This is what comes of mounting "
    "/dev/infiniband as a volume or hostPath: the files appear, but the right to use them does "
    "not.",
    "Pass the nodes as devices: --device for docker and podman, a device plugin in Kubernetes, "
    "DeviceAllow in systemd."};

const FindingKind kinds::node_nodev_mount{
    "node.nodev-mount", Layer::nodes, "the nodes are on a filesystem mounted nodev",
    "No device can be opened through a mount with the nodev option, whatever its mode.",
    "Remount it with dev, or pass the nodes as devices instead of mounting them."};

const FindingKind kinds::cm_unavailable{
    "cm.unavailable", Layer::nodes, "the connection manager, rdma_cm, cannot be used",
    "The rdma_ucm module, /dev/infiniband/rdma_cm or librdmacm is missing or out of reach. "
    "Programs that connect by plain verbs, such as NCCL, still work. rping, rsockets, libfabric's "
    "verbs provider and all of iWARP do not.",
    "Load rdma_ucm, pass in /dev/infiniband/rdma_cm, and install librdmacm."};

const FindingKind kinds::library_missing{
    "library.missing", Layer::userspace, "libibverbs is not installed, or does not load",
    "Every RDMA program needs libibverbs.so.1. Some, such as NCCL, fall back to TCP without a word "
    "when it is missing.",
    "Install the distribution's libibverbs and providers, in the image if this is a container."};

const FindingKind kinds::provider_missing{
    "provider.missing", Layer::userspace, "the provider library for a device is not installed",
    "libibverbs needs a provider for each kind of device, and a .driver file that names it. Debian "
    "and Ubuntu only recommend the package that has them, so slim images lack it. ibv_devinfo "
    "prints \"No IB devices found\".",
    "Install ibverbs-providers, or on Red Hat and SUSE systems libibverbs."};

const FindingKind kinds::provider_mismatch{
    "provider.mismatch", Layer::userspace,
    "the provider does not fit libibverbs, the kernel or the adapter",
    "The provider is from another release than libibverbs, rejects the kernel driver's ABI, or is "
    "older than the adapter: Intel's E810, for one, needs rdma-core 37. In general the host's and "
    "a container's releases need not be equal.",
    "Install libibverbs and the providers from one release that is new enough. With a vendor's "
    "kernel driver, use the vendor's libraries."};

const FindingKind kinds::device_unusable{
    "device.unusable", Layer::userspace, "a device will not open, or will not register memory",
    "The node, the provider and the limits look right, yet the driver refuses. The evidence has "
    "the call and its errno.",
    "Read the kernel log, where drivers give their reasons."};

const FindingKind kinds::fabric_no_verbs{
    "fabric.no-verbs", Layer::userspace, "libfabric or UCX was built without verbs",
    "The library cannot use any RDMA device, however healthy: `fi_info -p verbs` prints \"No data "
    "available\", and UCX falls back to TCP. It is a warning only when the environment selects "
    "that library.",
    "Install the distribution's build, or rebuild it with the headers of libibverbs and librdmacm "
    "present."};

const FindingKind kinds::cgroup_limit{
    "cgroup.limit", Layer::limits, "the rdma cgroup allows no more RDMA resources",
    "rdma.max limits open devices (hca_handle) and objects such as queue pairs and memory regions "
    "(hca_object). Past it, calls fail with EAGAIN. The limits of parent cgroups apply too.",
    "Raise the limit in the rdma.max file that the evidence names."};

const FindingKind kinds::memlock_low{
    "memlock.low", Layer::limits, "too little memory may be pinned",
    "Registered memory counts against the soft memlock limit, unless the process has CAP_IPC_LOCK "
    "in the host's user namespace. Past it, ibv_reg_mr fails with ENOMEM, or on old SoftRoCE with "
    "EINVAL. Small programs work and larger ones fail: one rsocket pins over 256 KiB. Under 1 MiB "
    "this is a failure; under 1 GiB a warning, or a note with software devices only.",
    "Raise the limit where it is inherited from: the container runtime, the systemd unit, Slurm or "
    "the login."};

}  // namespace rdmadoctor
