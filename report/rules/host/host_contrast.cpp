#include "report/rules/host/rdma_cm.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

const Kinds files_that_do_not_open{&kinds::node_stale, &kinds::node_permission,
                                   &kinds::node_cgroup_denied, &kinds::node_nodev_mount};

std::string release_text(const UserSpace& found) {
  return found.verbs.release ? fmt::format(" (rdma-core {})", *found.verbs.release) : "";
}

// What one port has on the host that the process lacks, given its fault; empty if nothing.
std::string what_the_port_has(const Assessment& host, const PortView& view, const Fault& fault) {
  const Device& device = view.device;
  const auto& found = host.machine.user_space;
  if (fault.kind == &kinds::node_missing || fault.is_any_of(files_that_do_not_open)) {
    return device.node && device.node->opens() ? device.node->path : "";
  }
  if (fault.is_any_of({&kinds::provider_missing, &kinds::provider_mismatch})) {
    const Driver* driver = found ? provider_of(device, found->verbs.release) : nullptr;
    return driver != nullptr && host.can_open(device)
               ? fmt::format("a working {} provider{}", driver->provider, release_text(*found))
               : "";
  }
  if (fault.kind == &kinds::netns_no_netdev && view.has_address()) {
    return fmt::format("{} for {}", view.interfaces[0]->name, view.subject);
  }
  return fault.is_any_of({&kinds::netns_exclusive, &kinds::named_device_missing}) ? device.name
                                                                                  : "";
}

Strings what_the_host_has(const Assessment& host, const Fault& fault) {
  const Machine& machine = host.machine;
  if (fault.kind == &kinds::library_missing && machine.user_space &&
      machine.user_space->verbs.loads()) {
    return {"libibverbs" + release_text(*machine.user_space)};
  }
  if (fault.kind == &kinds::cm_unavailable && machine.cm_node && machine.cm_node->opens() &&
      !rdma_cm_fault(machine)) {
    return {"a working rdma_cm"};
  }
  const auto ports = host.ports_where([&](const PortView& it) {
    return fault.subjects.empty() || contains(fault.subjects, it.subject) ||
           contains(fault.subjects, it.device.name);
  });
  Strings found =
      distinct_texts_of(ports, [&](auto* it) { return what_the_port_has(host, *it, fault); });
  std::erase(found, "");
  return found;
}

}  // namespace

void contrast_with_host(const Assessment& process, const Machine& outside, Results& out) {
  const Assessment host = assess({outside, process.options, process.focus});
  const char* who = process.machine.place.in_container() ? "the container" : "the process";
  for (const Fault& fault : process.first_faults()) {
    if (const auto found = what_the_host_has(host, fault); !found.empty()) {
      out.annotations.push_back(
          {&fault, fmt::format("the host has {}; {} {} {}", listing(found, 3), who,
                               fault.is_any_of(files_that_do_not_open) ? "cannot open" : "lacks",
                               agreeing(found, "it", "them"))});
    }
  }
}

}  // namespace rdmadoctor
