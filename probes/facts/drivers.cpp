#include "probes/facts/drivers.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

// irdma took over i40iw's id, and with it the X722, which the old provider can still drive. The
// mana provider came with release 44, but until 53 it had only raw packet QPs, for DPDK.
constexpr std::array drivers{
    Driver{"mlx5_ib", "mlx5", 1, 13, "mlx5_", "mlx5_core"},
    Driver{"mlx4_ib", "mlx4", 2, 13, "mlx4_", "mlx4_core"},
    Driver{"iw_cxgb4", "cxgb4", 4, 13, "cxgb4_", "cxgb4"},
    Driver{"ib_mthca", "mthca", 5, 13, "mthca", "ib_mthca"},
    Driver{"bnxt_re", "bnxt_re", 6, 14, "bnxt_re", "bnxt_en"},
    Driver{"ocrdma", "ocrdma", 7, 13, "ocrdma", "be2net"},
    Driver{"irdma", "irdma", 9, 37, "irdma", "ice"},
    Driver{"i40iw", "i40iw", 9, 13, "i40iw", "i40e"},
    Driver{"vmw_pvrdma", "vmw_pvrdma", 10, 13, "vmw_pvrdma", "vmw_pvrdma"},
    Driver{"qedr", "qedr", 11, 13, "qedr", "qede"},
    Driver{"hns_roce_hw_v2", "hns", 12, 13, "hns_", "hns3"},
    Driver{"usnic_verbs", "", 13, 0, "usnic_", "usnic_verbs"},
    Driver{"rdma_rxe", "rxe", 14, 13, "rxe", "", true},
    Driver{"hfi1", "hfi1verbs", 15, 13, "hfi1_", "hfi1"},
    Driver{"ib_qib", "ipathverbs", 16, 13, "qib", "ib_qib"},
    Driver{"efa", "efa", 17, 24, "efa_", "efa"},
    Driver{"siw", "siw", 18, 25, "siw", "", true},
    Driver{"erdma", "erdma", 19, 43, "erdma_", "erdma"},
    Driver{"mana_ib", "mana", 20, 53, "mana_", "mana"},
    Driver{"ionic_rdma", "ionic", 21, 61, "ionic_", "ionic"},
};

const Driver* with_pci_driver(std::string_view name) {
  return find_where(
      drivers, [&](const Driver& driver) { return !name.empty() && driver.pci_driver == name; });
}

}  // namespace

const Driver* driver_with_module(std::string_view module) {
  return find_where(drivers, [&](const Driver& driver) { return driver.module == module; });
}

const Driver* driver_of(const Device& device) {
  const Driver* by_bus = device.pci ? with_pci_driver(device.pci->driver) : nullptr;
  if (by_bus != nullptr && device.driver_id.value_or(by_bus->id) == by_bus->id) {
    return by_bus;
  }
  if (device.driver_id.value_or(0) != 0) {
    return find_where(drivers, [&](const Driver& driver) { return driver.id == device.driver_id; });
  }
  if (!device.parent.empty()) {
    return driver_with_module(device.protocol == "iw" ? "siw" : "rdma_rxe");
  }
  return find_where(
      drivers, [&](const Driver& driver) { return device.name.starts_with(driver.name_prefix); });
}

const Driver* provider_of(const Device& device, std::optional<int> release) {
  const Driver* irdma = driver_with_module("irdma");
  return driven_by(device, "i40iw") && release >= irdma->first_release ? irdma : driver_of(device);
}

const Driver* driver_for_adapter(const PciFunction& function) {
  constexpr unsigned mellanox = 0x15b3;
  constexpr unsigned amazon = 0x1d0f;
  if (function.vendor == amazon && (function.device & 0xfff0U) == 0xefa0) {
    return driver_with_module("efa");
  }
  if (function.vendor == mellanox && function.driver.empty()) {
    return driver_with_module(function.device <= 0x1010 ? "mlx4_ib" : "mlx5_ib");
  }
  if (function.driver == "i40e") {
    const bool x722 = function.device >= 0x37cc && function.device <= 0x37d3;
    return x722 ? driver_with_module("irdma") : nullptr;
  }
  return function.driver == "be2net" ? nullptr : with_pci_driver(function.driver);
}

bool driven_by(const Device& device, std::string_view module) {
  const Driver* driver = driver_of(device);
  return driver != nullptr && driver->module == module;
}

bool is_rxe(const Device& device) {
  return driven_by(device, "rdma_rxe");
}

bool is_software(const Device& device) {
  const Driver* driver = driver_of(device);
  return driver != nullptr && driver->software;
}

bool is_bond(const Device& device) {
  return mentions(device.name, "bond") ||
         std::ranges::any_of(device.ports, [](const Port& it) { return it.bond.has_value(); });
}

Fabric fabric_of(const Device& device, const Port& port) {
  if (driven_by(device, "efa")) {
    return Fabric::efa;
  }
  if (device.protocol == "iw" || driven_by(device, "i40iw") || driven_by(device, "siw")) {
    return Fabric::iwarp;
  }
  // The link layer comes first: it is per port, while `protocol` describes only the first port.
  if (port.link_layer == LinkLayer::infiniband) {
    return Fabric::infiniband;
  }
  if (device.protocol == "usnic") {
    return Fabric::unknown;
  }
  if (port.link_layer == LinkLayer::ethernet || device.protocol == "roce") {
    return Fabric::roce;
  }
  return device.protocol == "ib" || device.protocol == "opa" ? Fabric::infiniband : Fabric::unknown;
}

bool is_empty_gid_slot(const Ip& gid, Fabric fabric) {
  return gid.is_zero() || (fabric == Fabric::infiniband && gid == gid.network(64));
}

bool could_manage_nvswitch(const Device& device) {
  const auto& pci = device.pci;
  return pci && pci->vendor == 0x15b3 && pci->device == 0x1021 && !pci->is_virtual &&
         device.ports.size() == 1 && device.ports[0].link_layer == LinkLayer::infiniband &&
         device.ports[0].rate_gbit.value_or(0) <= 100;
}

}  // namespace rdmadoctor
