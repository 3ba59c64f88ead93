#include "report/rules/host/rdma_cm.hpp"

#include "report/rules/host/device_file_access.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::cm_unavailable(
    "cm.unavailable", Layer::nodes, "the connection manager, rdma_cm, cannot be used",
    "The rdma_ucm module, /dev/infiniband/rdma_cm or librdmacm is missing or cannot be opened. "
    "Programs that connect by plain verbs, such as NCCL, still work. rping, rsockets, libfabric's "
    "verbs provider and all of iWARP do not.",
    "Load rdma_ucm, add /dev/infiniband/rdma_cm to the container, and install librdmacm.");

namespace {

void examine_rdma_cm(const MachineView& host, Results& out) {
  auto fault = rdma_cm_fault(host.machine);
  if (!fault || (host.devices.empty() && !host.machine.is_snapshot())) {
    return;
  }
  const auto iwarp = host.ports_where([](auto& it) { return it.fabric == Fabric::iwarp; });
  if (!iwarp.empty()) {
    out.add(kinds::cm_failed, Impact::blocks, subjects_of(iwarp),
            "iWARP cannot connect without rdma_cm", {fault->summary}, fault->fixes);
  }
  fault->evidence.emplace_back(
      "plain verbs programs work without it; rping, rsockets and libfabric do not");
  if (!host.ports.empty() &&
      std::ranges::all_of(host.ports, [](auto& it) { return it.fabric == Fabric::efa; })) {
    fault->impact = Impact::note;
  }
  out.add(std::move(*fault));
}

}  // namespace

std::optional<Fault> rdma_cm_fault(const Machine& machine) {
  Strings causes;
  Fault fault{&kinds::cm_unavailable, Impact::warning};
  if (!machine.cm_node) {
    // Without any uverbs device, ib_uverbs is missing. rdma_ucm needs it, and it has its own
    // finding.
    if (!machine.is_snapshot() &&
        std::ranges::any_of(machine.devices, [](auto& it) { return it.node.has_value(); })) {
      causes.emplace_back("the rdma_ucm module is not loaded");
      fault.evidence = module_evidence(machine, "rdma_ucm");
      fault.fixes = load_module(machine, "rdma_ucm");
    }
  } else if (const auto why = access_fault_of(*machine.cm_node);
             why != AccessFault::none && !cm_file_fails_with_devices(machine)) {
    Fault about_file = describe_access_fault(machine, why, {&*machine.cm_node});
    causes.push_back(about_file.summary);
    fault.evidence = std::move(about_file.evidence);
    fault.fixes = std::move(about_file.fixes);
  }
  if (const auto& found = machine.user_space; found && found->verbs.loads() && !found->cm.loads()) {
    causes.emplace_back(found->cm.path.empty() ? "librdmacm is not installed"
                                               : "librdmacm does not load");
    fault.evidence.push_back(found->cm.error);
    append(fault.fixes, install_package(machine, &Packages::cm, !found->cm.path.empty()));
  }
  fault.summary = "rdma_cm cannot be used: " + listing(causes);
  return causes.empty() ? std::nullopt : std::optional(fault);
}

const RuleSet rdma_cm_rules({&kinds::cm_unavailable}, examine_rdma_cm);

}  // namespace rdmadoctor
