#include "report/commands/machine.hpp"
#include "report/formats/port_rows.hpp"

namespace rdmadoctor {
namespace {

// The question is what is there, so the reason why a device is unusable is only a note.
Relevance relevance_to_devices(const Fault& fault) {
  return fault.is_in({Layer::kernel}) ? Relevance::full
         : fault.blocks()             ? Relevance::at_most_note
                                      : Relevance::none;
}

void judge_devices(const Facts& facts, ReportBuilder& builder) {
  const Assessment host = assess_machine(facts, builder.options());
  const auto count =
      fmt::format("{} of {} {}", host.usable_ports().size(), counted(host.ports.size(), "port"),
                  facts.machine.is_snapshot() ? "active" : "usable from here");
  report_machine(host, facts, {{Layer::kernel}, relevance_to_devices},
                 {!host.devices.empty(), count, "No device can be listed", count}, builder);
}

void write_devices(Page& page, const Report& report) {
  std::vector<Strings> ports{{"PORT", "FABRIC", "STATE", "RATE", "NETDEV", "USABLE"}};
  std::vector<Strings> devices{{"DEVICE", "DRIVER", "PROVIDER", "FILE", "FIRMWARE", "PCI", "NUMA"}};
  std::vector<const DeviceEntry*> listed;
  for (const PortRow& row : ports_best_first(report)) {
    ports.push_back({row.subject(), std::string(fabric_text(row.port->fabric)),
                     std::string(name_of(row.port->state)), port_rate_text(row),
                     or_dash(row.port->netdev), usable_text(*row.port)});
    add_once(listed, row.device);
  }
  for (const auto& device : report.devices) {
    add_once(listed, &device);
  }
  for (const DeviceEntry* device : listed) {
    devices.push_back({device->name, or_dash(device->driver), or_dash(device->provider),
                       std::string(base_name(or_dash(device->node))), or_dash(device->firmware),
                       or_dash(device->pci_address), or_dash(device->numa_node)});
  }
  page.table(ports);
  page.table(devices);
}

}  // namespace

const CommandReport devices_report("devices", judge_devices, write_devices, nullptr,
                                   has_tried_verbs);

}  // namespace rdmadoctor
