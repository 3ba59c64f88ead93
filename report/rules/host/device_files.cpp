#include "report/rules/host/device_file_access.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

bool is_present(const Device& device) {
  return !device.vanished && !device.ports.empty();
}

void report_no_verbs_interface(const MachineView& host, Results& out) {
  const auto names = texts_of(
      only(host.devices, [](auto* it) { return is_present(*it) && !it->node; }), &Device::name);
  if (names.empty()) {
    return;
  }
  Strings evidence{"the kernel has no uverbs device for it, so only kernel clients can use it"};
  append(evidence, module_evidence(host.machine, "ib_uverbs"));
  out.add(kinds::node_missing, Impact::blocks, names,
          names_have(names) + " no device file: ib_uverbs is not loaded", evidence,
          load_module(host.machine, "ib_uverbs"));
}

void report_access_fault(const MachineView& host, Results& out, AccessFault why,
                         std::vector<const Device*> devices) {
  const Machine& machine = host.machine;
  // A fix names only the first few files, so those of devices with an active port come first.
  std::ranges::stable_partition(devices, [](const Device* device) {
    return std::ranges::count(device->ports, PortState::active, &Port::state) > 0;
  });
  DeviceFiles files;
  std::ranges::transform(devices, std::back_inserter(files),
                         [](auto* it) { return &it->node.value(); });
  const Strings names = texts_of(devices, &Device::name);
  const bool some_open = std::ranges::any_of(
      machine.devices, [](const Device& device) { return device.node && device.node->opens(); });
  if (cm_file_fails_with_devices(machine) && access_fault_of(*machine.cm_node) == why) {
    files.push_back(&*machine.cm_node);
  }
  Fault fault = describe_access_fault(machine, why, files);
  const bool not_given = why == AccessFault::cgroup ||
                         (why == AccessFault::missing && has_private_dev(machine, *files[0]));
  fault.impact = not_given ? Impact::blocks_device_not_given : Impact::blocks;
  fault.subjects = names;
  if (files.size() > most_files_in_a_fix && why != AccessFault::permission) {
    fault.evidence.push_back(
        fmt::format("the fix names {} of the {} device files", most_files_in_a_fix, files.size()));
  }
  if (not_given && some_open) {
    fault.summary = fmt::format("{} {} not given to this container or service", listing(names, 3),
                                agreeing(names, "was", "were"));
  }
  out.add(std::move(fault));
}

void examine_device_files(const MachineView& host, Results& out) {
  if (std::ranges::none_of(host.devices, [](const Device* it) { return is_present(*it); })) {
    out.skip(Layer::nodes, "no device to examine");
    return;
  }
  const auto opens = [](auto* it) { return is_present(*it) && it->node && it->node->opens(); };
  Strings open =
      texts_of(only(host.devices, opens), [](auto* it) { return base_name(it->node->path); });
  report_no_verbs_interface(host, out);
  using enum AccessFault;
  for (const AccessFault why : {missing, stale, permission, cgroup, nodev, driver}) {
    auto devices = host.devices;
    std::erase_if(devices, [&](const Device* it) {
      return !is_present(*it) || !it->node || access_fault_of(*it->node) != why;
    });
    if (!devices.empty()) {
      report_access_fault(host, out, why, devices);
    }
  }
  if (const auto& vantage = host.machine.vantage; vantage && vantage->cgroup_failure) {
    out.skip(Layer::nodes,
             "its device cgroup was not tried: " + describe(*vantage->cgroup_failure));
    return;
  }
  if (open.size() > 3) {
    open = {counted(open.size(), "uverbs file")};
  }
  if (host.machine.cm_node && host.machine.cm_node->opens()) {
    open.emplace_back("rdma_cm");
  }
  out.pass(Layer::nodes, open.empty() ? "no device file can be opened"
                                      : fmt::format("{} can be opened", listing(open)));
}

}  // namespace

const RuleSet device_file_rules({&kinds::node_missing, &kinds::node_stale, &kinds::node_permission,
                                 &kinds::node_cgroup_denied, &kinds::node_nodev_mount},
                                examine_device_files, nullptr, Needs::live_machine);

}  // namespace rdmadoctor
