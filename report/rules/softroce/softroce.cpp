#include "report/rules/softroce/softroce.hpp"

#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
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

// The first of rdma_rxe and what it depends on that is known to be out of reach.
std::optional<std::string> module_in_the_way(const Machine& machine) {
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
  Fault fault{"rxe.wrong-netns", Impact::blocks, std::move(subjects),
              "SoftRoCE cannot carry traffic in this network namespace"};
  if (rxe_follows_namespaces(machine.place)) {
    fault.evidence = {"it listens only in namespaces in which a link was added"};
    fault.fixes = {
        {"here", "add a link from inside this namespace", {"rdmadoctor rxe setup"}, true}};
  } else {
    fault.evidence = {
        fmt::format("before Linux 7.1 it works only in the first namespace, and this is {}",
                    machine.place.kernel_release)};
  }
  append(fault.fixes, share_host_network(machine));
  return fault;
}

void report_dead_ports(Examination& exam, const PortList& ports) {
  const Machine& machine = exam.machine;
  const auto& sockets = machine.network.roce_sockets;
  PortList here = ports;
  std::erase_if(here, [](const PortView* view) {
    return view->interfaces.empty() && view->bypassed_for == nullptr;
  });
  if (here.empty() || !sockets.known() || !sockets->empty()) {
    return;
  }
  Fault fault = wrong_namespace(machine, subjects_of(here));
  fault.evidence.insert(
      fault.evidence.begin(),
      "nothing listens on UDP 4791 here, though the port looks active and loopback works");
  exam.add(std::move(fault));
}

void report_bypassed(Examination& exam, const PortView& view) {
  const std::string& name = view.bypassed_for->name;
  const std::string& parent = view.device.parent.empty() ? view.port.netdev : view.device.parent;
  exam.add(
      {"rxe.bad-netdev",
       Impact::blocks,
       {view.subject},
       fmt::format("{} is on {}, but its packets arrive on {}", view.device.name, parent, name),
       {fmt::format(
            "{} is a {} on top of it, and SoftRoCE receives only on its own interface or a VLAN",
            name, view.bypassed_for->kind),
        "loopback works all the same, and rdma_cm picks this device"},
       {{"host",
         "move the link",
         {"rdmadoctor rxe remove " + shell_quote(view.device.name),
          "rdmadoctor rxe setup --netdev " + shell_quote(name)},
         true}}});
}

}  // namespace

Fault module_missing_fault(const Machine& machine) {
  const auto name = module_in_the_way(machine).value_or("rdma_rxe");
  return {"rxe.module-missing",
          Impact::failure,
          {},
          "the SoftRoCE module, rdma_rxe, cannot be loaded",
          module_evidence(machine, name),
          load_module(machine, name)};
}

Fault port_taken_fault(const Machine& machine) {
  const auto sockets = machine.network.roce_sockets.value_or({});
  Fault fault{
      "rxe.port-taken", Impact::failure, {}, "UDP port 4791, which SoftRoCE needs, is taken"};
  if (const auto* owned =
          find_where(sockets, [](const RoceSocket& it) { return it.pid.has_value(); })) {
    fault.evidence = {
        fmt::format("{} (process {}) holds it", owned->program, owned->pid.value_or(0))};
    fault.fixes = {{"host",
                    "stop that program, or move it to another port",
                    {fmt::format("kill {}", owned->pid.value_or(0))},
                    true}};
  } else {
    fault.evidence = {
        "its holder cannot be seen from here: another user's process, or a kernel tunnel"};
    fault.fixes = {{"host",
                    "find what holds it, and move that to another port",
                    {"ss -ulpn 'sport = 4791'", "ip -d link | grep -B2 'dstport 4791'"},
                    true}};
  }
  return fault;
}

std::vector<Fault> softroce_obstacles(const Machine& machine) {
  std::vector<Fault> faults;
  if (module_in_the_way(machine)) {
    faults.push_back(module_missing_fault(machine));
  }
  if (machine.process.initial_net_namespace.is(false) && !rxe_follows_namespaces(machine.place)) {
    faults.push_back(wrong_namespace(machine, {}));
    faults.back().impact = Impact::failure;
    faults.back().fixes.insert(faults.back().fixes.begin(),
                               {"host", "set it up there", {"rdmadoctor rxe setup"}, true});
  } else if (port_is_taken(machine)) {
    faults.push_back(port_taken_fault(machine));
  }
  return faults;
}

void examine_softroce(Examination& exam) {
  const auto ports = ports_where(exam, [](const PortView& it) { return is_rxe(it.device); });
  if (!ports.empty()) {
    Strings links;
    for (const PortView* view : ports) {
      const auto& netdev = view->device.parent.empty() ? view->port.netdev : view->device.parent;
      links.push_back(netdev.empty() ? view->device.name : view->device.name + " on " + netdev);
    }
    exam.pass(Layer::softroce, listing(links, 3));
    report_dead_ports(exam, ports);
    for (const PortView* view : ports) {
      if (view->bypassed_for != nullptr && exam.find("rxe.wrong-netns") == nullptr) {
        report_bypassed(exam, *view);
      }
    }
  } else if (exam.options.command == Command::rxe && exam.machine.kernel.has_rdma()) {
    const Module* module = find_module(exam.machine.kernel, "rdma_rxe");
    if (module_is_loaded(exam.machine) || (module != nullptr && module->installed.known())) {
      exam.pass(Layer::softroce, "no link yet; the rdma_rxe module is there");
    } else {
      exam.skip(Layer::softroce, "no link yet, and the host's modules cannot be seen from here");
    }
    for (auto& fault : softroce_obstacles(exam.machine)) {
      exam.add(std::move(fault));
    }
  }
}

}  // namespace rdmadoctor
