#include "report/engine/machine_view.hpp"

#include <tuple>

#include "report/engine/test_result.hpp"

namespace rdmadoctor {

MachineView::MachineView(const Machine& facts, const Options& asked, Focus about)
    : machine(facts), options(asked), focus(about), incidents(facts.incidents) {
  for (const auto& device : machine.devices) {
    const bool in_focus = !focus.softroce_only || is_rxe(device);
    const auto before = ports.size();
    for (const auto& port : device.ports) {
      all_ports.push_back(view_of(machine, device, port));
      if (in_focus && options.selects(device, port)) {
        ports.push_back(all_ports.back());
      }
    }
    if (ports.size() == before && !(device.ports.empty() && in_focus && options.selects(device))) {
      continue;
    }
    devices.push_back(&device);
    if (device.verbs && device.verbs->failure && !device.vanished) {
      failed_calls.push_back({device.name, device.name, *device.verbs->failure});
    }
  }
}

void MachineView::add_test_end(const TestSpec& spec, const PortAddress& port,
                               const EndResult& end) {
  if (end.failure) {
    failed_calls.push_back({port.device, port.subject() + ", " + test_name(spec), *end.failure});
  }
  if (end.incident) {
    incidents.push_back(*end.incident);
  }
}

PortList MachineView::ports_where(const std::function<bool(const PortView&)>& wanted) const {
  PortList found;
  for (const auto& view : ports) {
    if (!view.device.vanished && wanted(view)) {
      found.push_back(&view);
    }
  }
  return found;
}

PortList MachineView::ports_of_same_model(const PortView& view) const {
  const auto model_of = [](const PortView& it) {
    const auto& pci = it.device.pci;
    return std::tuple(std::string_view(it.device.model), std::string_view(it.device.board),
                      pci ? pci->device : 0, pci && pci->is_virtual, it.fabric, is_bond(it.device));
  };
  const bool known = !view.device.model.empty() || !view.device.board.empty() || view.device.pci;
  PortList others;
  for (const auto& other : all_ports) {
    if (known && &other.port != &view.port && other.active() && model_of(other) == model_of(view)) {
      others.push_back(&other);
    }
  }
  return others;
}

bool MachineView::can_open(const Device& device) const {
  if (machine.view() == View::process) {
    return device.node && device.node->opens() && machine.user_space &&
           machine.user_space->verbs.loads();
  }
  return machine.is_snapshot() || (device.verbs && device.verbs->registered);
}

bool MachineView::has_only_software_devices() const {
  return std::ranges::all_of(devices, [](const Device* it) { return is_software(*it); });
}

}  // namespace rdmadoctor
