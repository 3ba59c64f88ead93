#include <cerrno>

#include "report/logs/patterns.hpp"

namespace rdmadoctor {
namespace {

using enum MatchRole;

constexpr std::string_view registration =
    "ibv_reg_mr|ibv_reg_dmabuf_mr & FAILED;"
    "couldn't allocate mr|unable to register mr|couldn't register mr|reg_mr failed;"
    "failed to create mr|failed to register mr & mr$|mr:|mr.|mr,;"
    "failed to register memory & 0x|rdma|ucx|region|.cpp|: bad address|: invalid arg|: cannot "
    "alloc";
constexpr std::string_view transition =
    "ibv_modify_qp & FAILED; failed to modify qp|failed to modify to rtr";
constexpr std::string_view queue_creation =
    "ibv_create_cq|mlx5dv_create_cq|ibv_create_qp|mlx5dv_create_qp|rdma_create_qp|ibv_create_srq"
    "|ibv_cmd_create_qp|mlx5dv_devx_umem_reg & FAILED;"
    "unable to create qp|failed to create qp|failed to create ud qp|failed to create rc "
    "qp|couldn't create qp|couldn't create cq"
    "|failed to create cq|failed to create a completion queue (cq)|failed to create a queue pair";

constexpr LogPattern with_errno(std::string_view id, std::string_view pattern, int number,
                                Interpretation interpretation) {
  return {id, "libibverbs", pattern, interpretation, Reading::error_number, number};
}

constexpr auto verbs_table = std::to_array<LogPattern>({
    {"libibverbs.no-config",
     "libibverbs",
     "open config directory & libibverbs",
     {"libibverbs has no list of providers, so it finds no device.", "provider.missing",
      "the library was mounted or copied without its libibverbs.d", "check"}},
    {"libibverbs.no-provider",
     "libibverbs",
     "no userspace device-specific driver",
     {"The kernel has a device for which libibverbs has no provider.",
      "provider.missing provider.mismatch", "", "check"}},
    {"libibverbs.mixed-releases",
     "loader",
     "ibverbs_private_|ibverbs_1.|rdmacm_1.|version `mlx5_1. & not found|not defined|undefined "
     "symbol",
     {"libibverbs and a library that uses it come from different builds.", "provider.mismatch", "",
      "check"}},
    {"libibverbs.provider-load",
     "libibverbs",
     "load driver & libibverbs|-rdmav & FAILED",
     {"A listed provider cannot be loaded. That is harmless unless it is the one for your adapter.",
      "provider.missing provider.mismatch", "", "check", warning}},
    {"libibverbs.abi-of-other-driver",
     "libibverbs",
     "does not support the kernel abi & driver mlx5 & rxe",
     {"The mlx5 provider was offered a SoftRoCE device and declined it.", "", "", "", harmless}},
    {"libibverbs.kernel-abi",
     "libibverbs",
     "does not support the kernel abi; kernel abi version & match library",
     {"The provider and the kernel driver speak different versions, so the device is left out.",
      "provider.mismatch", "a vendor's kernel module is paired with the distribution's provider",
      "check"}},
    {"libibverbs.memlock",
     "libibverbs",
     "rlimit_memlock is & libibverbs",
     {"Very little memory may be pinned, so registrations will fail.", "memlock.low", "", "check"}},
    {"loader.library-missing",
     "loader",
     "libibverbs.so|librdmacm.so|libmlx5.so & cannot open shared object|=> not found",
     {"An RDMA library is not installed, or not on the search path.", "library.missing", "",
      "check"}},
    {"libibumad.no-abi",
     "libibumad",
     "read abi version & infiniband_mad|ib_umad",
     {"The management interface is absent. Tools such as ibstat need it, and ordinary RDMA "
      "programs do not.",
      "kernel.no-rdma", "ib_umad is not loaded", "check"}},
    {"verbs.no-kernel-support",
     "libibverbs",
     "failed to get ib devices list; sys files not found & infiniband",
     {"The kernel shows no RDMA subsystem or device here.",
      "kernel.no-rdma device.driver-missing device.none", "", "check"}},
    {"verbs.no-device",
     "libibverbs",
     "no ib devices found|no rdma devices found|unable to find the infiniband/roce device;"
     "0 hcas found & ^0 hcas| 0 hcas|:0 hcas|]0 hcas; did not detect devices; ib device & wasn't "
     "found| not found",
     {"libibverbs lists no device, or not the one that was named. It silently leaves out any whose "
      "node or provider is missing.",
      no_device_causes, "", "check"}},
    {"verbs.open",
     "libibverbs",
     "ibv_open_device & FAILED; couldn't get context for;"
     "failed to open device|unable to open device & ALONE|net/ib|mlx|rxe|rdma|uverbs|bnxt_re",
     {"The device is listed, but cannot be opened.",
      "node.missing node.cgroup-denied node.permission node.nodev-mount provider.mismatch "
      "cgroup.limit",
      "the device belongs to another pod", "container"}},

    with_errno("verbs.register-no-memory", registration, ENOMEM,
               {"Memory could not be pinned for RDMA.", "memlock.low",
                "the device's limit on registered pages or regions", "check"}),
    with_errno("verbs.register-bad-address", registration, EFAULT,
               {"The kernel cannot pin this buffer, which is usually GPU memory.", "",
                "GPUDirect is unavailable: nvidia_peermem is not loaded;the buffer is unmapped or "
                "read-only, or its allocator does not allow RDMA",
                "loopback"}),
    with_errno("verbs.register-invalid", registration, EINVAL,
               {"The driver refuses to register this buffer.", "memlock.low",
                "it is GPU memory, and nvidia_peermem is not loaded or the allocator does not "
                "allow RDMA;its size or access flags are not supported",
                "loopback"}),
    with_errno(
        "verbs.register-no-dmabuf", registration, EPROTONOSUPPORT,
        {"GPU memory cannot be registered through dma-buf here.", "",
         "the kernel, the adapter's driver or the GPU's driver lacks dma-buf support", "loopback"}),
    {"verbs.register",
     "libibverbs",
     registration,
     {"Memory could not be registered for RDMA.", "memlock.low cgroup.limit",
      "it is GPU memory, and GPUDirect is unavailable;the access flags are not supported",
      "check"}},

    with_errno(
        "verbs.queue-no-memory", queue_creation, ENOMEM,
        {"The memory for a queue could not be pinned.", "memlock.low cgroup.limit", "", "check"}),
    with_errno("verbs.queue-invalid", queue_creation, EINVAL,
               {"The device refuses a queue of this kind or size.", "provider.mismatch",
                "it does not support this inline size, depth or QP type;on old SoftRoCE, the "
                "memlock limit",
                "devices"}),
    {"verbs.queue",
     "libibverbs",
     queue_creation,
     {"A queue could not be created.", "memlock.low cgroup.limit provider.mismatch",
      "the device does not support this inline size, depth or QP type", "check"}},

    {"verbs.initialise",
     "libibverbs",
     "failed to modify & qp to init",
     {"A queue pair could not be bound to its port and partition.", "link.pkey link.down",
      "the port number is wrong;the program, such as PSM3, does not support this bonded device",
      "link"}},
    with_errno("verbs.connect-no-device", transition, ENODEV,
               {"The chosen GID has no network interface in this namespace.",
                "netns.no-netdev env.device-filter env.gid-index", "", "gids"}),
    with_errno("verbs.connect-timeout", transition, ETIMEDOUT,
               {"Nobody answered ARP or neighbour discovery for the peer's GID.",
                "gid.link-local-only env.gid-index path.no-route route.shared-subnet",
                "the ports are on rails or VLANs that do not reach each other", "peer HOST"}),
    with_errno("verbs.connect-no-route", transition, ENETUNREACH,
               {"No route leads from the chosen GID's interface to the peer.",
                "path.no-route env.gid-index gid.link-local-only", "", "peer HOST"}),
    with_errno("verbs.connect-invalid", transition, EINVAL,
               {"The two ends' addresses or settings do not fit together.",
                "path.no-common-gid env.gid-index env.device-filter path.mtu-mismatch",
                "InfiniBand is paired with RoCE;the program gives no GID (GRH), which RoCE "
                "needs;the device is iWARP, which needs rdma_cm",
                "peer HOST"}),
    with_errno(
        "verbs.connect-empty-gid", transition, ENODATA,
        {"The chosen GID index is an empty slot.", "env.gid-index netns.no-netdev", "", "gids"}),
    {"verbs.ready-to-send",
     "libibverbs",
     "failed to modify qp & to rts",
     {"A queue pair could not be made ready to send.", "",
      "the device is iWARP, which needs rdma_cm (perftest -R);more reads in flight than the device "
      "allows",
      "loopback"}},
    {"verbs.connect",
     "libibverbs",
     transition,
     {"A queue pair could not be pointed at the other end. If the program printed a GID of zeros, "
      "the port has no address in this namespace.",
      "netns.no-netdev env.gid-index path.no-route path.no-common-gid",
      "the program gives no GID (GRH), which RoCE needs", "gids"}},
    {"verbs.address",
     "libibverbs",
     "ibv_create_ah & FAILED; invalid gid[; address not valid & ucx|uct_|ucp_|ALONE",
     {"The chosen GID is empty, or cannot address the peer.",
      "env.gid-index netns.no-netdev env.device-filter path.no-common-gid path.no-route", "",
      "gids"}},

    {"verbs.event-access",
     "libibverbs",
     "local access violation work queue|invalid request local work "
     "queue|ibv_event_qp_access_err|ibv_event_qp_req_err",
     {"This end refused a request from its peer.", "path.mtu-mismatch",
      "the peer used a stale or wrong rkey, or went out of bounds", "peer HOST"}},
    {"verbs.event-port",
     "libibverbs",
     "async event|async_event & port error|port_err",
     {"A port went down while the program ran.", "link.flapping link.down link.errors", "",
      "link --watch 60"}},
    {"verbs.event-gid",
     "libibverbs",
     "async event|async_event & gid table change|gid_change",
     {"An address was added or removed while the program ran. Connections that used its GID break.",
      "link.flapping env.gid-index", "DHCP, or a pod's interface coming or going", "gids",
      MatchRole::warning}},
    {"verbs.vendor-extension",
     "libibverbs",
     "ibv_exp_ & invalid comp_mask",
     {"The program was built for a vendor's libibverbs, and runs with another release of it.",
      "provider.mismatch", "", "check"}},
    {"verbs.event-fatal",
     "libibverbs",
     "local catastrophic error|local work queue "
     "catastrophic|ibv_event_device_fatal|ibv_event_qp_fatal",
     {"The adapter gave up on a queue pair, or failed altogether.", "",
      "a firmware or PCIe fault, which the kernel log shows;GPUDirect blocked by PCIe ACS or the "
      "IOMMU",
      "check"}},
});

}  // namespace

std::span<const LogPattern> verbs_forms() {
  return verbs_table;
}

}  // namespace rdmadoctor
