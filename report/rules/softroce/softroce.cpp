#include "report/rules/softroce/softroce.hpp"

#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::rxe_module_missing(
    "rxe.module-missing", Layer::softroce, "the SoftRoCE module, rdma_rxe, cannot be loaded",
    "The module is not installed for the running kernel, or loading it is disabled. Cloud kernels "
    "often keep it in a package of its own, and some kernels are built without it.",
    "Install the kernel's extra modules, or boot the distribution's standard kernel.");

const FindingKind kinds::rxe_port_taken(
    "rxe.port-taken", Layer::softroce, "another socket holds UDP port 4791",
    "SoftRoCE receives on UDP 4791 and cannot start while anything else is bound to it. The kernel "
    "logs \"Failed to create IPv4 UDP tunnel\".",
    "Stop what holds the port, or move it to another.");

const FindingKind kinds::rxe_wrong_netns(
    "rxe.wrong-netns", Layer::softroce, "SoftRoCE cannot carry traffic in this network namespace",
    "Before Linux 7.1, SoftRoCE sends and receives only in the first network namespace; from 7.1, "
    "in each namespace in which a device was added. Elsewhere its port is ACTIVE and loopback "
    "works, but no packet reaches a peer.",
    "Set SoftRoCE up on the host and use the host's network, or on Linux 7.1 or later add the "
    "device from inside the namespace.");

const FindingKind kinds::rxe_bad_netdev(
    "rxe.bad-netdev", Layer::softroce, "SoftRoCE cannot be put on that interface",
    "The interface does not exist, is a VLAN, belongs to a bridge or bond, is not Ethernet or is "
    "down; or none was named and there is no obvious one.",
    "Name an Ethernet interface with --netdev. For a VLAN, name its parent: the VLAN's addresses "
    "then get GIDs too.");

namespace {

bool rxe_follows_namespaces(const HostInfo& place) {
  const auto parts = split(place.kernel_release, ".-+");
  const auto number = [&](std::size_t at) {
    return at < parts.size() ? parse_integer<int>(parts[at]).value_or(0) : 0;
  };
  return std::pair(number(0), number(1)) >= std::pair(7, 1);
}

bool module_is_loaded(const Machine& machine) {
  return contains(machine.kernel.modules_loaded, "rdma_rxe") ||
         std::ranges::any_of(machine.devices, is_rxe);
}

// The first module that SoftRoCE needs and that is known not to be loadable.
std::optional<std::string> unloadable_module(const Machine& machine) {
  for (const char* name : {"rdma_rxe", "ib_core", "ib_uverbs"}) {
    if (!module_is_loaded(machine) && !contains(machine.kernel.modules_loaded, name) &&
        !module_evidence(machine, name).empty()) {
      return name;
    }
  }
  return std::nullopt;
}

// Before Linux 7.1 the module itself holds the port; from then on, a namespace's first link does.
bool port_is_taken(const Machine& machine) {
  const auto sockets = machine.network.roce_sockets.value_or({});
  const bool rxe_holds_it = rxe_follows_namespaces(machine.place)
                                ? std::ranges::any_of(machine.devices, is_rxe)
                                : module_is_loaded(machine);
  return !sockets.empty() && !rxe_holds_it;
}

Fault wrong_namespace(const Machine& machine, Strings subjects) {
  Fault fault(&kinds::rxe_wrong_netns, Impact::blocks, std::move(subjects),
              "SoftRoCE cannot carry traffic in this network namespace");
  if (rxe_follows_namespaces(machine.place)) {
    fault.evidence = {"it listens only in namespaces in which a device was added"};
    fault.fixes = {
        {"here", "add a device from inside this namespace", {"rdmadoctor rxe setup"}, true}};
  } else {
    fault.evidence = {fmt::format(
        "before Linux 7.1 it works only in the host's initial namespace, and this is {}",
        machine.place.kernel_release)};
  }
  append(fault.fixes, share_host_network(machine));
  return fault;
}

// Returns whether it has reported any.
bool report_wrong_namespace(const MachineView& host, Results& out, const PortList& ports) {
  const Machine& machine = host.machine;
  const auto& sockets = machine.network.roce_sockets;
  PortList here = ports;
  std::erase_if(here, [](const PortView* view) {
    return view->interfaces.empty() && view->bypassed_for == nullptr;
  });
  if (here.empty() || !sockets.known() || !sockets->empty()) {
    return false;
  }
  Fault fault = wrong_namespace(machine, subjects_of(here));
  fault.evidence.insert(
      fault.evidence.begin(),
      "nothing listens on UDP 4791 here, though the port looks active and loopback works");
  out.add(std::move(fault));
  return true;
}

const std::string& parent_of(const PortView& view) {
  return view.device.parent.empty() ? view.port.netdev : view.device.parent;
}

void report_bypassed(Results& out, const PortView& view) {
  const std::string& name = view.bypassed_for->name;

  out.add(kinds::rxe_bad_netdev, Impact::blocks, {view.subject},
          fmt::format("{} is on {}, but its packets arrive on {}", view.device.name,
                      parent_of(view), name),
          {fmt::format(
               "{} is a {} on top of it, and SoftRoCE receives only on its own interface or a VLAN",
               name, view.bypassed_for->kind),
           "loopback still works, and rdma_cm picks this device"},
          {as_root("move the device", {"rdmadoctor rxe remove " + shell_quote(view.device.name),
                                       "rdmadoctor rxe setup --netdev " + shell_quote(name)})});
}

}  // namespace

Fault module_missing_fault(const Machine& machine) {
  const auto name = unloadable_module(machine).value_or("rdma_rxe");
  return Fault(&kinds::rxe_module_missing, Impact::failure, {},
               "the SoftRoCE module, rdma_rxe, cannot be loaded", module_evidence(machine, name),
               load_module(machine, name));
}

Fault port_taken_fault(const Machine& machine) {
  const auto sockets = machine.network.roce_sockets.value_or({});
  Fault fault(&kinds::rxe_port_taken, Impact::failure, {},
              "UDP port 4791, which SoftRoCE needs, is in use");
  if (const auto* owned =
          find_where(sockets, [](const RoceSocket& it) { return it.pid.has_value(); })) {
    fault.evidence = {
        fmt::format("{} (process {}) holds it", owned->program, owned->pid.value_or(0))};
    fault.fixes = {as_root("stop that program, or move it to another port",
                           {fmt::format("kill {}", owned->pid.value_or(0))})};
  } else {
    fault.evidence = {
        "its owner cannot be seen from here: another user's process, or a kernel tunnel"};
    fault.fixes = {as_root("find what holds it, and move that to another port",
                           {"ss -ulpn 'sport = 4791'", "ip -d link | grep -B2 'dstport 4791'"})};
  }
  return fault;
}

std::vector<Fault> softroce_setup_faults(const Machine& machine) {
  std::vector<Fault> faults;
  if (unloadable_module(machine)) {
    faults.push_back(module_missing_fault(machine));
  }
  if (machine.process.initial_net_namespace.is(false) && !rxe_follows_namespaces(machine.place)) {
    faults.push_back(wrong_namespace(machine, {}));
    faults.back().impact = Impact::failure;
    faults.back().fixes.insert(faults.back().fixes.begin(),
                               as_root("set it up on the host", {"rdmadoctor rxe setup"}));
  } else if (port_is_taken(machine)) {
    faults.push_back(port_taken_fault(machine));
  }
  return faults;
}

Relevance relevance_to_softroce(const Fault& fault) {
  return relevant_if(!fault.is_in({Layer::environment}) &&
                     !fault.is_any_of({&kinds::device_none, &kinds::device_driver_missing,
                                       &kinds::netns_exclusive, &kinds::fabric_no_verbs}));
}

namespace {

void examine_softroce(const MachineView& host, Results& out) {
  const auto ports = host.ports_where([](const PortView& it) { return is_rxe(it.device); });
  if (!ports.empty()) {
    const auto link_text = [](auto* it) {
      return it->device.name + (parent_of(*it).empty() ? "" : " on " + parent_of(*it));
    };
    out.pass(Layer::softroce, listing(texts_of(ports, link_text), 3));
    const bool in_wrong_namespace = report_wrong_namespace(host, out, ports);
    for (const PortView* view : ports) {
      if (view->bypassed_for != nullptr && !in_wrong_namespace) {
        report_bypassed(out, *view);
      }
    }
  } else if (host.focus.softroce_only && host.machine.kernel.has_rdma()) {
    const Module* module = find_module(host.machine.kernel, "rdma_rxe");
    if (module_is_loaded(host.machine) || (module != nullptr && module->installed.known())) {
      out.pass(Layer::softroce, "no device yet; the rdma_rxe module is there");
    } else {
      out.skip(Layer::softroce, "no device yet, and the host's modules cannot be seen from here");
    }
    append(out.faults, softroce_setup_faults(host.machine));
  }
}

}  // namespace

const RuleSet softroce_rules({&kinds::rxe_module_missing, &kinds::rxe_port_taken,
                              &kinds::rxe_wrong_netns, &kinds::rxe_bad_netdev},
                             examine_softroce, nullptr, Needs::live_machine);

}  // namespace rdmadoctor
