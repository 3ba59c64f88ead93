#include <cerrno>

#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/softroce/softroce.hpp"

namespace rdmadoctor {
namespace {

std::string command_line(const Options& options, const RxeChange& change) {
  if (options.command == Command::rxe_remove) {
    return "rdmadoctor rxe remove " + shell_quote(change.name);
  }
  return "rdmadoctor rxe setup" +
         (change.netdev.empty() ? "" : " --netdev " + shell_quote(change.netdev)) +
         (options.name.empty() ? "" : " --name " + shell_quote(options.name));
}

Fault no_privilege(const Machine& machine, const Options& options, const RxeChange& change) {
  const Process& process = machine.process;
  return {"rxe.no-privilege",
          Impact::failure,
          {},
          "changing RDMA links needs root on the host",
          {process.cap_net_admin
               ? "CAP_NET_ADMIN is held only in a user namespace, or a policy denies it"
               : fmt::format("user {} lacks CAP_NET_ADMIN", process.uid)},
          {{"host", "run it there", {command_line(options, change)}, true}}};
}

Strings ethernet_interfaces(const Machine& machine) {
  Strings names;
  for (const auto& netdev : machine.network.netdevs.value_or({})) {
    if (!netdev.loopback && !netdev.infiniband && netdev.kind != "vlan") {
      names.push_back(netdev.name);
    }
  }
  return names;
}

std::optional<Fault> trouble_with_netdev(const Machine& machine, const std::string& name) {
  const auto candidates = ethernet_interfaces(machine);
  Fault fault{
      "rxe.bad-netdev",
      Impact::failure,
      {},
      "",
      {"interfaces that could take it: " + (candidates.empty() ? "none" : listing(candidates, 8))},
      {{"host",
        "name the interface",
        {"rdmadoctor rxe setup --netdev " +
         (candidates.size() == 1 ? shell_quote(candidates[0]) : "NAME")},
        true}}};
  const Netdev* netdev = machine.network.named(name);
  if (name.empty()) {
    fault.summary = "there is no default route, so it is not clear which interface to use";
  } else if (netdev == nullptr) {
    fault.summary = "there is no interface " + name;
  } else if (netdev->kind == "vlan") {
    fault.summary = fmt::format("{} is a VLAN, on which the kernel allows no SoftRoCE link", name);
    if (const Netdev* parent = machine.network.numbered(netdev->lower)) {
      fault.evidence = {fmt::format("its parent is {}", parent->name)};
      fault.fixes = {{"host",
                      "use the parent; the VLAN's addresses get GIDs there",
                      {"rdmadoctor rxe setup --netdev " + shell_quote(parent->name)},
                      true}};
    }
  } else if (const Netdev* master = machine.network.numbered(netdev->master);
             master != nullptr && (master->kind == "bridge" || master->kind == "bond")) {
    fault.summary = fmt::format("{} belongs to {}, which takes its packets", name, master->name);
    fault.fixes = {
        {"host", "use that", {"rdmadoctor rxe setup --netdev " + shell_quote(master->name)}, true}};
  } else if (netdev->infiniband) {
    fault.summary = name + " is not an Ethernet interface";
  } else if (!netdev->up) {
    fault.summary = name + " is switched off, so a link on it could not be tested";
    fault.evidence = {name + " is administratively down"};
    fault.fixes = {{"host",
                    "bring it up first",
                    {fmt::format("ip link set dev {} up", shell_quote(name))},
                    true}};
  } else {
    return std::nullopt;
  }
  return fault;
}

std::optional<Fault> trouble_with_removal(const Machine& machine, const std::string& name) {
  const Device* device =
      find_where(machine.devices, [&](const Device& it) { return it.name == name; });
  if (device != nullptr && is_rxe(*device)) {
    if (device->holders.empty()) {
      return std::nullopt;
    }
    return Fault{"rxe.refused",
                 Impact::failure,
                 {name},
                 name + " is in use, and the kernel would wait for ever to remove it",
                 first_few(device->holders,
                           [](const Holder& it) {
                             return it.pid ? fmt::format("{} (process {}) has it open", it.program,
                                                         *it.pid)
                                           : "a process in another pid namespace has it open";
                           }),
                 {{"host", "stop those programs, and try again"}}};
  }
  Strings links;
  for (const auto& each : machine.devices) {
    if (is_rxe(each)) {
      links.push_back(each.name);
    }
  }
  return Fault{device == nullptr ? "device.none" : "rxe.refused",
               Impact::failure,
               {name},
               device == nullptr ? "there is no " + name
                                 : name + " is not a SoftRoCE device, and is left alone",
               {"SoftRoCE devices present: " + (links.empty() ? "none" : listing(links, 16))},
               {{"shell", "name one that is present", {"rdmadoctor rxe"}}}};
}

Fault explain_failed_step(const Examination& exam, const RxeChange& change, RxeAction action,
                          const Failure& failure) {
  const Machine& machine = exam.machine;
  const bool loading = action == RxeAction::load_module;
  Fault fault{
      "rxe.refused",           Impact::failure, {}, fmt::format("{} failed", failure.call), {},
      {read_kernel_log("rxe")}};
  if (!machine.network.roce_sockets.value_or({}).empty() &&
      (loading || (action == RxeAction::add_link && failure.error == EPERM))) {
    fault = port_taken_fault(machine);
  } else if (failure.error == EPERM || mentions(failure.detail, "Operation not permitted")) {
    fault = no_privilege(machine, exam.options, change);
  } else if (failure.error != ETIMEDOUT &&
             (loading || (action == RxeAction::add_link && failure.error == EINVAL &&
                          !contains(machine.kernel.modules_loaded, "rdma_rxe")))) {
    fault = module_missing_fault(machine);
  }
  auto lines = split(describe(failure), "\n");
  append(lines, fault.evidence);
  fault.evidence = lines;
  return fault;
}

}  // namespace

std::vector<Fault> rxe_change_obstacles(const Machine& machine, const Options& options,
                                        const RxeChange& change) {
  std::vector<Fault> faults;
  const bool setting_up = options.command == Command::rxe_setup;
  const Device* namesake =
      find_where(machine.devices, [&](const Device& it) { return it.name == change.name; });
  if (setting_up && change.steps.empty()) {
    return faults;
  }
  if (auto fault = setting_up ? trouble_with_netdev(machine, change.netdev)
                              : trouble_with_removal(machine, change.name)) {
    faults.push_back(std::move(*fault));
  }
  if (setting_up) {
    append(faults, softroce_obstacles(machine));
  }
  if (setting_up && namesake != nullptr) {
    faults.push_back({"rxe.refused",
                      Impact::failure,
                      {change.name},
                      fmt::format("the name {} is in use", change.name),
                      {"the kernel lists a device of that name on another interface"},
                      {{"shell", "choose another with --name, or leave it out"}}});
  }
  if (!machine.process.cap_net_admin || machine.process.initial_user_namespace.is(false)) {
    faults.push_back(no_privilege(machine, options, change));
  }
  return faults;
}

void examine_rxe_change(Examination& exam, const RxeChange& change) {
  if (std::ranges::none_of(change.steps, &RxeStep::tried)) {
    for (auto& fault : rxe_change_obstacles(exam.machine, exam.options, change)) {
      exam.add(std::move(fault));
    }
  }
  for (const auto& step : change.steps) {
    if (step.failure) {
      exam.add(explain_failed_step(exam, change, step.action, *step.failure));
    }
  }
  if (exam.options.command == Command::rxe_remove || !exam.check_of(Layer::softroce)) {
    exam.pass(Layer::softroce, "nothing stands in the way");
  }
}

}  // namespace rdmadoctor
