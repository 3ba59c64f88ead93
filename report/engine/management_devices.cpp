#include "report/engine/management_devices.hpp"

#include <algorithm>
#include <map>

#include "probes/facts/drivers.hpp"

namespace rdmadoctor {
namespace {

// Without RDMA netlink the type is not known. But ib_uverbs gives every other device a file.
bool looks_like_smi(const Machine& machine, const Device& device) {
  return !device.node && !device.vanished && !device.ports.empty() &&
         fabric_of(device, device.ports[0]) == Fabric::infiniband &&
         (!machine.is_snapshot() || device.name.starts_with("smi"));
}

}  // namespace

std::set<const Device*> management_devices(const Machine& machine) {
  std::set<const Device*> found;
  std::map<std::string, std::vector<const Device*>> candidates_by_slot;
  const auto any = [&](auto holds) { return std::ranges::any_of(machine.devices, holds); };
  const bool has_uverbs = any([](const Device& it) { return it.node.has_value(); });
  for (const Device& device : machine.devices) {
    if (device.smi || (has_uverbs && looks_like_smi(machine, device))) {
      found.insert(&device);
    } else if (could_manage_nvswitch(device)) {
      candidates_by_slot[device.pci->slot()].push_back(&device);
    }
  }
  // Only some functions of the slot have the mark, and only root can read it. But an adapter has at
  // most two InfiniBand ports where this has four, and a machine with EFA has no InfiniBand
  // network.
  const bool has_efa = any([](const Device& it) { return driven_by(it, "efa"); });
  for (const auto& [slot, functions] : candidates_by_slot) {
    if (has_efa || functions.size() > 2 ||
        std::ranges::any_of(functions, &Device::vpd_says_switch_management)) {
      found.insert(functions.begin(), functions.end());
    }
  }
  return found;
}

}  // namespace rdmadoctor
