#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/host/device_file_access.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

bool was_inspected(const Device& device) {
  return !device.vanished && !device.ports.empty();
}

void report_no_verbs_interface(Examination& exam) {
  Strings names;
  for (const Device* device : exam.devices) {
    if (was_inspected(*device) && !device->node) {
      names.push_back(device->name);
    }
  }
  if (names.empty()) {
    return;
  }
  Strings evidence{
      "the kernel offers no uverbs node, so only the kernel itself can use the device"};
  append(evidence, module_evidence(exam.machine, "ib_uverbs"));
  exam.add({"node.missing", Impact::blocks, names,
            fmt::format("{} {} no node: ib_uverbs is not loaded", listing(names),
                        agreeing(names, "has", "have")),
            evidence, load_module(exam.machine, "ib_uverbs")});
}

// Returns whether rdma_cm has the same trouble, in which case one fix covers both.
bool report_trouble(Examination& exam, AccessFault trouble, std::vector<const Device*> devices) {
  const Machine& machine = exam.machine;
  // Fixes name only the first few nodes, which should be those worth having.
  std::ranges::stable_partition(devices, [](const Device* device) {
    return std::ranges::count(device->ports, PortState::active, &Port::state) > 0;
  });
  DeviceFiles nodes;
  Strings names;
  for (const Device* device : devices) {
    nodes.push_back(&device->node.value());
    names.push_back(device->name);
  }
  const bool some_open = std::ranges::any_of(
      machine.devices, [](const Device& device) { return device.node && device.node->opens(); });
  const bool with_cm =
      !some_open && machine.cm_node && access_fault_of(*machine.cm_node) == trouble;
  if (with_cm) {
    nodes.push_back(&*machine.cm_node);
  }
  Fault fault = describe_access_fault(machine, trouble, nodes);
  const bool withheld = trouble == AccessFault::cgroup ||
                        (trouble == AccessFault::missing && has_private_dev(machine, *nodes[0]));
  fault.impact = withheld ? Impact::blocks_by_intent : Impact::blocks;
  fault.subjects = names;
  if (nodes.size() > most_files_in_a_fix && trouble != AccessFault::permission) {
    fault.evidence.push_back(
        fmt::format("the fix names {} of the {} nodes", most_files_in_a_fix, nodes.size()));
  }
  if (withheld && some_open) {
    fault.summary =
        fmt::format("{} {} not passed in here", listing(names, 3), agreeing(names, "was", "were"));
  }
  exam.add(std::move(fault));
  return with_cm;
}

}  // namespace

void examine_cm(Examination& exam, bool node_already_reported) {
  const Machine& machine = exam.machine;
  Strings causes;
  Fault fault{.id = "cm.unavailable", .impact = Impact::warning};
  if (!machine.cm_node) {
    // rdma_ucm needs ib_uverbs, whose absence has been reported.
    if (machine.view() != View::copy && std::ranges::any_of(machine.devices, [](const Device& it) {
          return it.node.has_value();
        })) {
      causes.emplace_back("the rdma_ucm module is not loaded");
      fault.evidence = module_evidence(machine, "rdma_ucm");
      fault.fixes = load_module(machine, "rdma_ucm");
    }
  } else if (const auto trouble = access_fault_of(*machine.cm_node);
             trouble != AccessFault::none && !node_already_reported) {
    Fault about_node = describe_access_fault(machine, trouble, {&*machine.cm_node});
    causes.push_back(about_node.summary);
    fault.evidence = std::move(about_node.evidence);
    fault.fixes = std::move(about_node.fixes);
  }
  if (const auto& found = machine.user_space; found && found->verbs.loads() && !found->cm.loads()) {
    causes.emplace_back(found->cm.path.empty() ? "librdmacm is not installed"
                                               : "librdmacm does not load");
    fault.evidence.push_back(found->cm.error);
    append(fault.fixes, install_package(machine.place, Package::cm, !found->cm.path.empty()));
  }
  if (causes.empty()) {
    return;
  }
  fault.summary = "rdma_cm cannot be used: " + listing(causes);
  const auto iwarp =
      subjects_of(ports_where(exam, [](auto& it) { return it.fabric == Fabric::iwarp; }));
  if (!iwarp.empty()) {
    exam.add({"cm.failed", Impact::blocks, iwarp, "iWARP cannot connect without rdma_cm", causes,
              fault.fixes});
  }
  fault.evidence.emplace_back(
      "plain verbs programs work without it; rping, rsockets and libfabric do not");
  if (!exam.ports.empty() && std::ranges::all_of(exam.ports, [](const PortView& it) {
        return it.fabric == Fabric::efa;
      })) {
    fault.impact = Impact::note;
  }
  exam.add(std::move(fault));
}

void examine_nodes(Examination& exam) {
  if (std::ranges::none_of(exam.devices, [](const Device* it) { return was_inspected(*it); })) {
    exam.skip(Layer::nodes, "no device to examine");
    return;
  }
  std::map<AccessFault, std::vector<const Device*>> by_trouble;
  Strings open;
  for (const Device* device : exam.devices) {
    if (was_inspected(*device) && device->node) {
      by_trouble[access_fault_of(*device->node)].push_back(device);
      if (device->node->opens()) {
        open.emplace_back(base_name(device->node->path));
      }
    }
  }
  report_no_verbs_interface(exam);
  bool cm_reported = false;
  for (const auto& [trouble, devices] : by_trouble) {
    if (trouble != AccessFault::none) {
      cm_reported |= report_trouble(exam, trouble, devices);
    }
  }
  examine_cm(exam, cm_reported);
  if (const auto& vantage = exam.machine.vantage; vantage && vantage->cgroup_failure) {
    exam.skip(Layer::nodes,
              "its device cgroup was not tried: " + describe(*vantage->cgroup_failure));
    return;
  }
  if (open.size() > 3) {
    open = {counted(open.size(), "uverbs node")};
  }
  if (exam.machine.cm_node && exam.machine.cm_node->opens()) {
    open.emplace_back("rdma_cm");
  }
  exam.pass(Layer::nodes,
            open.empty() ? "none opens" : fmt::format("{} can be opened", listing(open)));
}

}  // namespace rdmadoctor
