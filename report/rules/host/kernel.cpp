#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

void report_no_rdma(Examination& exam) {
  const Machine& machine = exam.machine;
  Strings evidence{"RDMA netlink: " + errno_text(machine.kernel.netlink_error)};
  if (machine.kernel.sysfs_mounted) {
    evidence.emplace_back("there is no /sys/class/infiniband");
  }
  append(evidence, module_evidence(machine, "ib_core"));
  auto fixes = load_module(machine, "ib_core");
  if (machine.kernel.idle_adapters.empty()) {
    fixes.push_back({"host",
                     "then, with no RDMA adapter, make a software device",
                     {"rdmadoctor rxe setup"},
                     true});
  }
  exam.add({"kernel.no-rdma",
            Impact::blocks,
            {},
            fmt::format("{} kernel has no RDMA support loaded",
                        machine.place.in_container() ? "the host's" : "this"),
            evidence,
            fixes});
}

void report_exclusive_mode(Examination& exam) {
  auto fixes = share_host_network(exam.machine);
  fixes.push_back({"host",
                   "or move a hardware device in, as the RDMA CNI plugin does for pods",
                   {"rdma dev set DEVICE netns NAMESPACE"},
                   true});
  exam.add({"netns.exclusive",
            Impact::blocks,
            {},
            "RDMA devices are exclusive to a network namespace, and this one has none",
            {"the kernel's RDMA netns mode is exclusive", "it lists no device for this namespace"},
            fixes});
}

void report_no_device(Examination& exam) {
  const Machine& machine = exam.machine;
  Strings evidence{"the kernel supports RDMA, but no driver has registered a device"};
  Fixes fixes{
      {"host", "without an RDMA adapter, make a SoftRoCE device", {"rdmadoctor rxe setup"}, true}};
  if (machine.kernel.sysfs_mounted && machine.kernel.idle_adapters.empty()) {
    evidence.emplace_back("no RDMA adapter that rdmadoctor knows is on the PCI bus");
  }
  if (machine.kernel.netns_shared == false) {
    evidence.emplace_back("the netns mode is exclusive, so a device may be in another namespace");
  }
  if (machine.place.cloud == "aws") {
    fixes.push_back(
        {"cloud",
         "for hardware RDMA, launch an instance type that has EFA, with an EFA interface"});
  }
  exam.add({"device.none", Impact::blocks, {}, "there is no RDMA device", evidence, fixes});
}

// An adapter whose ports are bonded has one RDMA device, on its first function.
bool is_merged_into_bond(const Machine& machine, const PciFunction& function) {
  const auto slot = [](const PciFunction& it) {
    return it.address.substr(0, it.address.rfind('.'));
  };
  return std::ranges::any_of(machine.devices, [&](const Device& device) {
    return is_bond(device) && device.pci && slot(*device.pci) == slot(function);
  });
}

// Returns whether one of them is certain to do RDMA, given its driver.
bool report_idle_adapters(Examination& exam) {
  const Machine& machine = exam.machine;
  std::map<std::string_view, std::vector<PciFunction>> by_module;
  for (const auto& adapter : machine.kernel.idle_adapters) {
    if (const Driver* driver = driver_for_adapter(adapter);
        driver != nullptr && adapter.driver != "vfio-pci" &&
        !is_merged_into_bond(machine, adapter)) {
      by_module[driver->module].push_back(adapter);
    }
  }
  bool explains_absence = false;
  for (const auto& [module, adapters] : by_module) {
    const bool loaded = contains(machine.kernel.modules_loaded, module) ||
                        (machine.view() == View::copy && machine.kernel.modules_loaded.empty());
    auto evidence = first_few(adapters, [](const PciFunction& it) {
      return fmt::format("PCI {} ({:04x}:{:04x}) has {}", it.address, it.vendor, it.device,
                         it.driver.empty() ? "no driver" : "only its network driver, " + it.driver);
    });
    append(evidence, loaded ? Strings() : module_evidence(machine, module));
    // Some models of these have no RDMA, and every Azure machine has a MANA.
    const bool certain =
        module != "bnxt_re" && module != "qedr" && module != "mana_ib" && module != "ionic_rdma";
    explains_absence |= certain;
    // An unbound virtual function is a spare; an unbound twin of a working adapter has failed.
    const bool twin_works = std::ranges::any_of(adapters, [&](const PciFunction& idle) {
      return !idle.is_virtual && !exam.names_devices() &&
             std::ranges::any_of(machine.devices, [&](const Device& it) {
               return it.pci && it.pci->vendor == idle.vendor && it.pci->device == idle.device &&
                      idle.driver.empty();
             });
    });
    exam.add({"device.driver-missing",
              machine.devices.empty() && certain ? Impact::failure
              : twin_works                       ? Impact::warning
                                                 : Impact::note,
              {},
              fmt::format("{} could do RDMA, but {} {}", counted(adapters.size(), "adapter"),
                          module, loaded ? "has made no device" : "is not loaded"),
              evidence,
              loaded ? Fixes{read_kernel_log(adapters[0].address)} : load_module(machine, module)});
  }
  return explains_absence;
}

void report_absent_names(Examination& exam) {
  Strings present;
  for (const auto& device : exam.machine.devices) {
    for (const auto& port : device.ports) {
      present.push_back(fmt::format("{}/{}", device.name, port.number));
    }
  }
  Strings absent;
  for (const auto& pattern : exam.options.devices) {
    const auto matches = [&](const Device& device) {
      return (device.ports.empty() && pattern_matches(pattern, device.name, std::nullopt)) ||
             std::ranges::any_of(device.ports, [&](const Port& port) {
               return pattern_matches(pattern, device.name, port.number);
             });
    };
    if (std::ranges::none_of(exam.machine.devices, matches)) {
      absent.push_back(pattern);
    }
  }
  if (!absent.empty()) {
    exam.add({"device.none",
              Impact::failure,
              absent,
              "there is no " + listing(absent),
              {"present: " + listing(present, 16)},
              {{"shell", "name one that is present", {"rdmadoctor devices"}}}});
  }
}

void report_removed_devices(Examination& exam) {
  Strings names;
  for (const Device* device : exam.devices) {
    const bool removed_under_test = std::ranges::any_of(exam.incidents, [&](const Incident& it) {
      return it.kind == IncidentKind::device_removed && it.subject.starts_with(device->name + "/");
    });
    if (device->vanished || removed_under_test) {
      names.push_back(device->name);
    }
  }
  if (!names.empty()) {
    exam.add({"device.removed",
              Impact::blocks,
              names,
              listing(names) + " disappeared during the run",
              {"the kernel listed it at the start, and no longer does"},
              {read_kernel_log(names[0])}});
  }
}

std::string devices_summary(const Examination& exam) {
  Strings names;
  Strings kinds;
  for (const Device* device : exam.devices) {
    names.push_back(device->name);
  }
  for (const auto& view : exam.ports) {
    add_once(kinds, driven_by(view.device, "rdma_rxe") ? "SoftRoCE"
                                                       : std::string(fabric_text(view.fabric)));
  }
  return fmt::format("{}: {}{}", counted(names.size(), "device"), listing(names, 3),
                     kinds.empty() ? "" : " (" + join(kinds, ", ") + ")");
}

}  // namespace

bool copy_lacks_device_list(const Machine& machine) {
  return machine.view() == View::copy && !machine.kernel.sysfs_has_rdma && machine.devices.empty();
}

void examine_kernel(Examination& exam) {
  const Machine& machine = exam.machine;
  const Kernel& kernel = machine.kernel;
  if (copy_lacks_device_list(machine)) {
    exam.skip(Layer::kernel, "the copy has no /sys/class/infiniband, and no output of ibstat");
    return;
  }
  if (!kernel.has_rdma() && !kernel.sysfs_mounted && kernel.netlink_error != EPROTONOSUPPORT) {
    exam.skip(Layer::kernel, fmt::format("RDMA netlink gives {} and there is no /sys",
                                         errno_name(kernel.netlink_error)));
    return;
  }
  exam.pass(Layer::kernel, exam.devices.empty() ? "RDMA is supported" : devices_summary(exam));
  if (machine.devices.empty() && kernel.netns_shared == false &&
      !machine.process.initial_net_namespace.is(true)) {
    report_exclusive_mode(exam);
    return;
  }
  const bool driver_explains = report_idle_adapters(exam);
  if (!kernel.has_rdma()) {
    report_no_rdma(exam);
  } else if (!machine.devices.empty()) {
    report_absent_names(exam);
    report_removed_devices(exam);
  } else if (!driver_explains) {
    report_no_device(exam);
  }
}

}  // namespace rdmadoctor
