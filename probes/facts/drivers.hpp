#pragma once

#include <string_view>

#include "probes/facts/device.hpp"

namespace rdmadoctor {

struct Driver {
  std::string_view module;
  std::string_view provider;  // empty when rdma-core has none
  unsigned id;                // enum rdma_driver_id
  int first_release;          // the first rdma-core release that can do RDMA with it
  std::string_view name_prefix;
  std::string_view pci_driver;
  bool software = false;
};

// Null for a driver that is not known.
const Driver* driver_of(const Device& device);
const Driver* driver_with_module(std::string_view module);

// The driver whose provider serves the device in that release of rdma-core.
const Driver* provider_of(const Device& device, std::optional<int> release);

// The RDMA driver that a PCI function needs, or null if it is not known to do RDMA.
const Driver* driver_for_adapter(const PciFunction& function);

bool driven_by(const Device& device, std::string_view module);
bool is_rxe(const Device& device);
bool is_software(const Device& device);
bool is_bond(const Device& device);

RDMADOCTOR_ENUM(Fabric, unknown, infiniband, roce, iwarp, efa);

Fabric fabric_of(const Device& device, const Port& port);

// An empty slot holds zeros, or on InfiniBand the subnet prefix alone.
bool is_empty_gid_slot(const Ip& gid, Fabric fabric);

// HGX B200 and B300 boards manage their NVSwitches through ConnectX-7 InfiniBand functions that run
// at 100 Gb/s. This is true of those, and of any real adapter that is like them.
bool could_manage_nvswitch(const Device& device);

}  // namespace rdmadoctor
