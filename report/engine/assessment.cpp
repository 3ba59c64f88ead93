#include "report/engine/assessment.hpp"

namespace rdmadoctor {

Examination::Examination(const Machine& examined, const Options& asked)
    : machine(examined), options(asked), incidents(examined.incidents) {
  for (const auto& device : machine.devices) {
    const auto before = ports.size();
    for (const auto& port : device.ports) {
      if (options.selects(device, port)) {
        ports.push_back(view_of(machine, device, port));
      }
      if (names_devices()) {
        all_ports_.push_back(view_of(machine, device, port));
      }
    }
    if (ports.size() == before && !(device.ports.empty() && options.selects(device))) {
      continue;
    }
    devices.push_back(&device);
    if (device.verbs && device.verbs->failure && !device.vanished) {
      failed_calls.push_back({device.name, "", *device.verbs->failure});
    }
  }
}

void Examination::add(Fault fault) {
  if (fault.blocks()) {
    for (const auto& subject : fault.subjects.empty() ? Strings{""} : fault.subjects) {
      blocked_subjects_.emplace(subject, faults_.size());
    }
  }
  faults_.push_back(std::move(fault));
}

void Examination::revise_each(const std::function<void(Fault&)>& revise) {
  std::ranges::for_each(faults_, revise);
}

void Examination::pass(Layer layer, std::string summary) {
  checks_[layer] = {.id = std::string(name_of(layer)), .summary = std::move(summary)};
}

void Examination::skip(Layer layer, std::string reason) {
  checks_[layer] = {
      .id = std::string(name_of(layer)), .status = CheckStatus::skip, .reason = std::move(reason)};
}

const Fault* Examination::find(std::string_view id) const {
  return find_where(faults_, [&](const Fault& fault) { return fault.id == id; });
}

std::optional<Check> Examination::check_of(Layer layer) const {
  const auto found = checks_.find(layer);
  return found == checks_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<const Fault*> Examination::blocking(const PortView& view) const {
  std::vector<const Fault*> found;
  for (const auto& subject : {std::string(), view.device.name, view.subject}) {
    const auto [first, last] = blocked_subjects_.equal_range(subject);
    for (auto entry = first; entry != last; ++entry) {
      found.push_back(&faults_[entry->second]);
    }
  }
  std::ranges::sort(found);
  return found;
}

Strings Examination::blockers_of(const PortView& view) const {
  Strings ids;
  for (const Fault* fault : blocking(view)) {
    add_once(ids, fault->id);
  }
  return ids;
}

bool Examination::can_open(const Device& device) const {
  if (machine.view() == View::process) {
    return device.node && device.node->opens() && machine.user_space &&
           machine.user_space->verbs.loads();
  }
  return machine.view() == View::copy || (device.verbs && device.verbs->registered);
}

bool Examination::knows_if_usable(const PortView& view) const {
  if (!blocking(view).empty()) {
    return true;
  }
  return machine.view() == View::copy      ? view.port.state != PortState::unknown
         : machine.view() == View::process ? machine.user_space.has_value()
                                           : view.device.verbs.has_value();
}

bool Examination::usable(const PortView& view) const {
  const bool has_gid =
      view.fabric != Fabric::roce || !view.gids.empty() || machine.view() == View::copy;
  return view.active() && can_open(view.device) && has_gid && blocking(view).empty();
}

PortList Examination::usable_ports() const {
  return ports_where(*this, [&](const PortView& view) { return usable(view); });
}

PortList ports_where(const Examination& exam, const std::function<bool(const PortView&)>& wanted) {
  PortList found;
  for (const auto& view : exam.ports) {
    if (!view.device.vanished && wanted(view)) {
      found.push_back(&view);
    }
  }
  return found;
}

PortList ports_of_same_model(const Examination& exam, const PortView& view) {
  const auto kind_of = [](const PortView& it) {
    const auto& pci = it.device.pci;
    return std::tuple(std::string_view(it.device.model), std::string_view(it.device.board),
                      pci ? pci->device : 0, pci && pci->is_virtual, it.fabric, it.bonded());
  };
  if (view.device.model.empty() && view.device.board.empty() && !view.device.pci) {
    return {};
  }
  PortList twins;
  for (const auto& other : exam.all_ports()) {
    if (&other.port != &view.port && other.active() && kind_of(other) == kind_of(view)) {
      twins.push_back(&other);
    }
  }
  return twins;
}

Strings subjects_of(const PortList& ports) {
  Strings subjects;
  for (const PortView* view : ports) {
    subjects.push_back(view->subject);
  }
  return subjects;
}

}  // namespace rdmadoctor
