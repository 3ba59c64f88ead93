#include "report/engine/machine_view.hpp"

#include <tuple>

#include "report/engine/management_devices.hpp"
#include "report/engine/test_result.hpp"

namespace rdmadoctor {

MachineView::MachineView(const Machine& facts, const Options& asked, Focus about)
    : machine(facts),
      options(asked),
      focus(about),
      interfaces(facts.network),
      incidents(facts.incidents) {
  const auto management = management_devices(machine);
  for (const auto& device : machine.devices) {
    const auto names_it = [&](const std::string& it) {
      return it.substr(0, it.find('/')) == device.name;
    };
    if (management.contains(&device) && std::ranges::none_of(options.devices, names_it)) {
      left_out.push_back(device.name);
      continue;
    }
    const bool in_focus = !focus.softroce_only || is_rxe(device);
    const auto before = ports.size();
    for (const auto& port : device.ports) {
      all_ports.push_back(view_of(machine, interfaces, device, port));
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
  for (const PortView& view : all_ports) {
    if (auto model = view.model(); view.active() && !model.empty()) {
      active_ports_by_model_[std::move(model)].push_back(&view);
    }
  }
  for (auto& [model, alike] : active_ports_by_model_) {
    std::ranges::stable_sort(alike, std::greater(), &PortView::real_rate);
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

const PortList& MachineView::ports_of_same_model(const PortView& view) const {
  static const PortList none;
  const auto found = active_ports_by_model_.find(view.model());
  return found == active_ports_by_model_.end() ? none : found->second;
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
