#include "report/rules/host/device_file_access.hpp"

#include <cerrno>

#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"

namespace rdmadoctor {
namespace {

std::string number_text(const std::optional<DeviceNumber>& number) {
  return number ? fmt::format("{}:{}", number->major, number->minor) : "unknown";
}

Strings paths_of(const DeviceFiles& nodes, std::size_t most = most_files_in_a_fix) {
  Strings paths;
  for (const DeviceFile* node : nodes) {
    if (paths.size() + 1 < most || node == nodes.back()) {
      paths.push_back(node->path);
    }
  }
  return paths;
}

std::string names_of(const DeviceFiles& nodes) {
  Strings names;
  for (const DeviceFile* node : nodes) {
    names.emplace_back(names.empty() ? node->path : base_name(node->path));
  }
  return listing(names, 3);
}

std::string on_each(std::string command, const Strings& paths) {
  for (const auto& path : paths) {
    command += " " + shell_quote(path);
  }
  return command;
}

Strings mknod_commands(const DeviceFiles& nodes) {
  Strings commands;
  for (const DeviceFile* node : nodes) {
    if (node->expected && contains(paths_of(nodes), node->path)) {
      commands.push_back(fmt::format("mknod -m 666 {} c {} {}", shell_quote(node->path),
                                     node->expected->major, node->expected->minor));
    }
  }
  return commands;
}

Fault describe_missing(const Machine& machine, const DeviceFiles& nodes) {
  const DeviceFile& first = *nodes[0];
  Fault fault{
      .id = "node.missing",
      .summary = fmt::format("{} {} missing{}", names_of(nodes), nodes.size() == 1 ? "is" : "are",
                             machine.place.in_container() ? " from this container" : ""),
      .evidence = {fmt::format("the kernel offers {} as {}, but there is no such file here",
                               base_name(first.path), number_text(first.expected))}};
  if (has_private_dev(machine, first)) {
    fault.fixes = add_device_files(machine, paths_of(nodes), false);
    if (!machine.place.in_container() && !first.mount_point.empty()) {
      fault.evidence.push_back(fmt::format("{} here is a private {}, not the kernel's devtmpfs",
                                           first.mount_point, first.filesystem));
    }
  }
  if (fault.fixes.empty() || machine.place.runtime == Runtime::unknown) {
    Strings commands{"mkdir -p /dev/infiniband"};
    append(commands, mknod_commands(nodes));
    fault.fixes.push_back({"host", "make the nodes again", commands, true});
  }
  return fault;
}

Fault describe_stale(const Machine& machine, const DeviceFiles& nodes) {
  Fault fault{.id = "node.stale",
              .summary = fmt::format("{} {} not what the kernel expects", names_of(nodes),
                                     nodes.size() == 1 ? "is" : "are"),
              .evidence = first_few(nodes, [](const DeviceFile* node) {
                const auto& number = node->file->number;
                return fmt::format("{} is {}; the kernel's is {}", base_name(node->path),
                                   number ? number_text(number) : "not a character device",
                                   number_text(node->expected));
              })};
  if (machine.place.in_container()) {
    fault.evidence.emplace_back("a container keeps the numbers that it started with");
    fault.fixes = add_device_files(machine, paths_of(nodes), false);
    for (auto& fix : fault.fixes) {
      fix.text = "make the container anew, and " + fix.text;
    }
  } else {
    Strings commands{on_each("rm -df", paths_of(nodes))};
    append(commands, mknod_commands(nodes));
    fault.fixes.push_back({"host", "make the nodes anew", commands, true});
  }
  return fault;
}

bool mode_allows(const FileStatus& file, const Process& process) {
  const unsigned others = contains(process.groups, file.gid) ? 3 : 0;
  return ((file.mode >> (process.uid == file.uid ? 6 : others)) & 6U) == 6;
}

Fault describe_permission(const Machine& machine, const DeviceFiles& nodes) {
  const DeviceFile& first = *nodes[0];
  const Process& process = machine.process;
  Fault fault{.id = "node.permission",
              .summary = fmt::format("user {} may not open {}", process.uid, names_of(nodes))};
  if (!first.file.known()) {
    fault.evidence = {"looking into /dev/infiniband gives " + errno_text(first.file.error)};
    fault.fixes = {
        {"host", "let everyone search the directory", {"chmod 755 /dev/infiniband"}, true}};
    return fault;
  }
  const FileStatus& file = *first.file;
  fault.evidence = {fmt::format("{} has mode {:04o} and owner {}:{}; open gives EACCES",
                                base_name(first.path), file.mode, file.uid, file.gid)};
  if (mode_allows(file, process)) {
    fault.evidence.emplace_back("the mode allows it, so SELinux or AppArmor refuses");
    fault.fixes = {{"host",
                    "find the denial",
                    {"journalctl -b | grep -e avc: -e apparmor= | grep infiniband"},
                    true}};
    if (machine.place.in_container()) {
      fault.fixes.push_back({"host",
                             "with SELinux, let containers use the devices that they are given",
                             {"setsebool -P container_use_devices on"},
                             true});
    }
    return fault;
  }
  if (file.gid != 0 && (file.mode & 060U) == 060 && process.uid != file.uid) {
    const char* engine = machine.place.runtime == Runtime::podman ? "podman" : "docker";
    fault.fixes.push_back(
        machine.place.in_container()
            ? Fix{engine,
                  "join the node's group (in a pod, by supplementalGroups)",
                  {fmt::format("{} run --group-add {} ...", engine, file.gid)}}
            : Fix{"host",
                  "join the node's group, and log in again",
                  {fmt::format("usermod -aG {} \"$(id -nu {})\"", file.gid, process.uid)},
                  true});
  }
  fault.fixes.push_back(
      {"host",
       fmt::format("{}restore the kernel's default mode; a udev rule may have changed it",
                   fault.fixes.empty() ? "" : "or "),
       {on_each("chmod 666", paths_of(nodes, nodes.size()))},
       true});
  return fault;
}

Fault describe_cgroup(const Machine& machine, const DeviceFiles& nodes) {
  const DeviceFile& first = *nodes[0];
  Fault fault{.id = "node.cgroup-denied",
              .summary = "the device cgroup forbids opening " + names_of(nodes),
              .evidence = {fmt::format(
                  "{} is {} with mode {:04o}, as the kernel expects, but open gives EPERM",
                  base_name(first.path), number_text(first.expected), first.file->mode)},
              .fixes = add_device_files(machine, paths_of(nodes), true)};
  if (machine.place.in_container() && first.mount_point.starts_with("/dev/infiniband")) {
    fault.evidence.push_back(first.mount_point + " is mounted as a volume, which grants no access");
  }
  return fault;
}

Fault describe_nodev(const Machine& machine, const DeviceFiles& nodes) {
  const auto point = nodes[0]->mount_point.empty() ? "/dev/infiniband" : nodes[0]->mount_point;
  Fault fault{.id = "node.nodev-mount",
              .summary = fmt::format("{} is mounted nodev, so no node in it opens", point),
              .evidence = {fmt::format("opening {} gives EACCES", nodes[0]->path)}};
  if (machine.place.in_container()) {
    fault.fixes = add_device_files(machine, paths_of(nodes), true);
  } else {
    fault.fixes = {{"host",
                    "allow devices on that mount",
                    {"mount -o remount,bind,dev " + shell_quote(point)},
                    true}};
  }
  return fault;
}

}  // namespace

AccessFault access_fault_of(const DeviceFile& node) {
  if (node.opens()) {
    return AccessFault::none;
  }
  if (!node.file.known()) {
    return node.file.error == EACCES ? AccessFault::permission : AccessFault::missing;
  }
  if (!node.file->number || (node.expected && node.file->number != node.expected)) {
    return AccessFault::stale;
  }
  if (node.open_error == EACCES) {
    return node.nodev ? AccessFault::nodev : AccessFault::permission;
  }
  if (!node.open_error) {
    return AccessFault::none;
  }
  return node.open_error == EPERM ? AccessFault::cgroup : AccessFault::driver;
}

bool has_private_dev(const Machine& machine, const DeviceFile& node) {
  return machine.place.runtime != Runtime::host || node.filesystem != "devtmpfs";
}

Fault describe_access_fault(const Machine& machine, AccessFault trouble, const DeviceFiles& nodes) {
  switch (trouble) {
    case AccessFault::missing:
      return describe_missing(machine, nodes);
    case AccessFault::stale:
      return describe_stale(machine, nodes);
    case AccessFault::permission:
      return describe_permission(machine, nodes);
    case AccessFault::cgroup:
      return describe_cgroup(machine, nodes);
    case AccessFault::nodev:
      return describe_nodev(machine, nodes);
    default:
      return {.id = "device.unusable",
              .summary = "the driver refuses to open " + names_of(nodes),
              .evidence = {"open gives " + errno_text(nodes[0]->open_error.value_or(0))},
              .fixes = {read_kernel_log("")}};
  }
}

}  // namespace rdmadoctor
