#include "report/logs/patterns.hpp"

namespace rdmadoctor {
namespace {

using enum MatchRole;

constexpr auto kernel_table = std::to_array<LogPattern>({
    {"modprobe.no-rxe",
     "modprobe",
     "module rdma_rxe not found",
     {"This kernel has no SoftRoCE module installed. Cloud kernels keep it in an extra package.",
      "rxe.module-missing", "", "rxe"}},
    {"modprobe.peer-memory",
     "modprobe",
     "nvidia_peermem|nv_peer_mem|nvidia-peermem & could not insert|unknown symbol|disagrees about",
     {"The GPUDirect module does not fit the loaded ib_core.", "",
      "it was built against another ib_core: rebuild the GPU driver after the vendor's RDMA stack, "
      "or use dma-buf",
      ""}},
    {"kernel.mixed-modules",
     "kernel",
     "disagrees about version of symbol & symbol ib_|symbol rdma_|symbol __ib_|symbol _ib_",
     {"An RDMA module was built for another ib_core than the loaded one.",
      "device.driver-missing rxe.module-missing",
      "a vendor's RDMA stack has replaced the kernel's own", "check"}},
    {"kernel.rxe-port",
     "kernel",
     "failed to create ipv4 udp tunnel|failed to create ipv6 udp tunnel",
     {"SoftRoCE cannot listen on UDP port 4791.", "rxe.port-taken", "", "rxe"}},
    {"kernel.rxe-link",
     "kernel",
     "rxe creation allowed on top of a real device; failed to add|already configured on & rdma_rxe",
     {"The SoftRoCE device was not created. The interface is a VLAN, or already has one.",
      "rxe.bad-netdev rxe.refused", "", "rxe"}},
    {"kernel.rxe-pin",
     "kernel",
     "unable to pin memory region; from rxe_umem_get",
     {"SoftRoCE could not pin a program's memory.", "memlock.low", "", "check"}},
    {"kernel.rxe-route",
     "kernel",
     "no route to|host not reachable & rxe",
     {"SoftRoCE has no route to the peer.", "path.no-route rxe.wrong-netns gid.link-local-only", "",
      "rxe"}},
    {"kernel.rxe-checksum",
     "kernel",
     "bad icrc",
     {"A RoCE packet arrived with a wrong checksum, and was dropped.", "path.corrupt",
      "NAT rewrote its addresses", "peer HOST"}},
    {"kernel.rxe-stray-packet",
     "kernel",
     "no qp matches qpn",
     {"A packet arrived for a queue pair that is gone, as happens after a program exits.", "", "",
      "", consequence}},
    {"kernel.pcie",
     "kernel",
     "available pcie bandwidth & limited by & mlx|bnxt| ice |hfi1",
     {"The adapter's PCIe link is slower than the card allows. That matters if it is below the "
      "port's rate.",
      "pcie.degraded", "a slot or riser with too few lanes", "link", warning}},
    {"kernel.link-down",
     "kernel",
     "link down & mlx5_core|mlx4_en|mlx4_core|bnxt_re",
     {"A port lost its link, or had none yet at boot.", "link.down link.flapping", "",
      "link --watch 60", warning}},
    {"kernel.probe-failed",
     "kernel",
     "failed with error & mlx5_core|mlx4_core|bnxt_re|irdma|hfi1|efa: & probe|load_one|init_one",
     {"The driver gave up on the adapter, so it has no RDMA device.", "device.driver-missing",
      "the firmware hangs or is too old, as the lines before say;too little PCI memory or too few "
      "interrupts for it",
      "check"}},
    {"kernel.slot-power",
     "kernel",
     "insufficient power on the pcie slot",
     {"The slot offers less power than the adapter may need. Some slots only say so wrongly.",
      "link.down", "a transceiver is switched off for lack of power", "link", warning}},
    {"kernel.adapter-health",
     "kernel",
     "health compromised|health issue observed & mlx",
     {"The adapter's firmware has failed.", "",
      "a firmware fault, overheating or a lack of power, as the next lines say", "check"}},
    {"kernel.firmware-command",
     "kernel",
     "op_mod(0x & failed, status",
     {"The mlx5 firmware refused a command. That matters if a program failed at the same time.", "",
      "a limit of the device was reached;the function, often a VF, lacks the right or the feature",
      "check", warning}},
    {"kernel.fork",
     "kernel",
     "changed security contexts after opening file descriptor",
     {"A process used an RDMA device that it had opened under other credentials, which the kernel "
      "forbids.",
      "", "the program forks or changes its user after opening the device", ""}},
});

}  // namespace

std::span<const LogPattern> kernel_forms() {
  return kernel_table;
}

}  // namespace rdmadoctor
