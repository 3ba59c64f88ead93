// Machines with particular adapters, as their drivers show them.

#include <fmt/format.h>

#include "tests/unit/scenarios.hpp"

namespace rdmadoctor {
namespace {

Scenario with_adapter(Case expected, const std::function<void(Machine&, Device&)>& stage) {
  return {expected,
          [stage](Facts& facts, Options&) { stage(facts.machine, facts.machine.devices[0]); }};
}

PcieLink pcie_link(const Device& device, double speed, int width) {
  return {{device.pci->address, 0x15b3, speed, width}, {}, speed, width};
}

void add_nvswitch_functions(Machine& machine, int count) {
  for (int number = 1; number <= count; ++number) {
    add_infiniband_device(machine, number);
    Device& device = machine.devices.back();
    device.pci = {fmt::format("0000:05:00.{}", number - 1), 0x15b3, 0x1021, "mlx5_core"};
    device.pcie = {pcie_link(device, 16, 2)};
    device.ports[0].state = PortState::init;  // the fabric manager is stopped
  }
}

Scenario in_bond_of_mode(Case expected, const char* mode) {
  return with_adapter(expected, [mode](Machine&, Device& it) {
    it.ports[0].bond = {"bond0", mode, {{"eth0", true, 100000}, {"eth9", true, 100000, true}}};
  });
}

Scenario with_mana(Case expected, int release) {
  return with_adapter(expected, [release](Machine& machine, Device&) {
    add_roce_device(machine, 1);
    machine.devices[1].name = "mana_0";
    machine.devices[1].driver_id = 20;
    machine.devices[1].pci = {"7870:00:00.0", 0x1414, 0x00ba, "mana"};
    machine.user_space->verbs.release = release;
  });
}

Scenario with_two_ipoib_ports(Case expected, const std::function<void(Machine&)>& stage) {
  return with_adapter(expected, [stage](Machine& machine, Device&) {
    for (const int number : {1, 2}) {
      add_infiniband_device(machine, number);
      Port& port = machine.devices.back().ports[0];
      port.netdev = fmt::format("ib{}", number);
      port.ipoib_up = true;
      machine.network.netdevs.value->push_back(
          {.name = port.netdev,
           .index = 10 + number,
           .up = true,
           .addresses = {{ip(fmt::format("10.7.0.{}", number)), 16}},
           .answers_arp_for_others = true});
    }
    stage(machine);
  });
}

}  // namespace

std::vector<Scenario> adapter_scenarios() {
  return {
      with_adapter({"roce-switched-off", "fail link.no-roce"},
                   [](Machine&, Device& it) {
                     it.ports[0].gids = std::vector<Gid>();
                     it.ports[0].lacks_gid_table = true;
                   }),
      with_adapter({"switchdev-uplink-beside-a-vf", "info link.no-roce"},
                   [](Machine& machine, Device& it) {
                     it.ports[0].gids = std::vector<Gid>();
                     add_roce_device(machine, 1);
                   }),
      with_adapter({"pcie-too-narrow-without-bridge", "warn pcie.too-narrow"},
                   [](Machine&, Device& it) { it.pcie = {pcie_link(it, 8, 8)}; }),
      {{"pcie-too-narrow-for-expected-rate", "fail link.slow, warn pcie.too-narrow"},
       [](Facts& facts, Options& options) {
         options.expect_rate_gbit = 100;
         facts.machine.devices[0].pcie = {pcie_link(facts.machine.devices[0], 8, 8)};
       }},
      with_adapter({"pcie-socket-direct", ""},
                   [](Machine& machine, Device&) {
                     add_roce_device(machine, 1);
                     for (Device& device : machine.devices) {
                       device.system_guid = Guid{7};
                       device.pcie = {pcie_link(device, 8, 8)};
                     }
                   }),
      with_adapter({"pcie-5-under-800-gbit", ""},
                   [](Machine&, Device& it) {
                     it.ports[0].rate_gbit = 800.0;
                     it.pcie = {pcie_link(it, 32, 16)};
                   }),
      with_adapter({"pcie-function-within-chipset", ""},
                   [](Machine&, Device& it) { it.pcie = {pcie_link(it, 2.5, 1)}; }),
      in_bond_of_mode({"bond-member-outside-aggregator", "warn link.bond-degraded"}, "802.3ad"),
      in_bond_of_mode({"bond-standby-member", ""}, "active-backup"),
      with_adapter({"nvswitch-functions-unprivileged", ""},
                   [](Machine& it, Device&) { add_nvswitch_functions(it, 4); }),
      with_adapter({"nvswitch-functions-by-vpd", ""},
                   [](Machine& it, Device&) {
                     add_nvswitch_functions(it, 2);
                     it.devices[1].vpd_says_switch_management = true;
                   }),
      with_adapter({"two-port-connectx7-without-sm", "warn link.no-sm"},
                   [](Machine& it, Device&) { add_nvswitch_functions(it, 2); }),
      with_adapter({"smi-device-without-netlink", ""},
                   [](Machine& it, Device&) {
                     add_infiniband_device(it, 1);
                     it.devices[1].name = "smi0";
                     it.devices[1].node.reset();
                     it.devices[1].verbs = VerbsTrial{};
                   }),
      with_mana({"mana-with-old-provider", "info provider.mismatch"}, 52),
      with_mana({"mana-with-new-provider", ""}, 53),
      with_two_ipoib_ports({"ipoib-shared-subnet", "info route.shared-subnet"}, [](Machine&) {}),
      with_two_ipoib_ports({"ipoib-down-beside-unused-twin", ""},
                           [](Machine& it) {
                             netdev(it, "ib1").addresses = {{ip("fe80::1"), 64}};
                             netdev(it, "ib2").addresses = {};
                             it.devices[2].ports[0].ipoib_up = false;
                           }),
  };
}

}  // namespace rdmadoctor
