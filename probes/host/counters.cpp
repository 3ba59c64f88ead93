#include "probes/host/counters.hpp"

#include "probes/host/rdma_netlink.hpp"
#include "probes/host/sysfs_devices.hpp"

namespace rdmadoctor {

Counters read_driver_counters(const FileTree& files, RdmaNetlink& netlink, const Device& device,
                              int port) {
  if (device.index) {
    if (auto counters = netlink.counters(*device.index, port)) {
      return std::move(*counters);
    }
  }
  return read_sysfs_counters(files, device.name, port, "hw_counters");
}

Counters read_port_counters(const FileTree& files, RdmaNetlink& netlink, const Device& device,
                            const Port& port) {
  auto counters = read_driver_counters(files, netlink, device, port.number);
  counters.merge(read_sysfs_counters(files, device.name, port.number, "counters"));
  // Only on Ethernet is this a link fault: IPoIB loses its carrier when the SM restarts, too.
  if (port.link_layer == LinkLayer::ethernet && !port.netdev.empty()) {
    const auto losses =
        files.number<std::uint64_t>("/sys/class/net/" + port.netdev + "/carrier_down_count");
    if (losses.known()) {
      counters["carrier_down_count"] = *losses;
    }
  }
  return counters;
}

Counters counter_increases(const Counters& before, const Counters& after) {
  Counters increases;
  for (const auto& [name, value] : after) {
    if (const auto earlier = before.find(name);
        earlier != before.end() && value > earlier->second) {
      increases[name] = value - earlier->second;
    }
  }
  return increases;
}

}  // namespace rdmadoctor
