#pragma once

#include "probes/facts/machine.hpp"
#include "probes/host/host_info.hpp"
#include "probes/host/rdma_netlink.hpp"

namespace rdmadoctor {

// What to look at beyond the facts that every command needs.
struct SurveyScope {
  bool verbs = true;      // load libibverbs and try each device
  bool all_gids = false;  // read the GID tables of devices that do not open, however long it takes
  bool counters = false;  // some hosts log every read of a restricted function's counters
  bool holders = false;
  bool softroce = false;  // whether it could be set up
};

// The passive look at the machine. It can block in the kernel, so it belongs in a worker.
class HostSurvey {
 public:
  explicit HostSurvey(SurveyScope scope);
  // For a worker that has taken another process's place, where /proc/self leads nowhere.
  HostSurvey(SurveyScope scope, FileTree files, ProcessContext context);

  // With the devices named but not yet inspected.
  Machine overview();
  // The same, less what only /proc tells: sockets and cgroup limits.
  Machine overview_for(Process process, const Environment& environment);
  Device inspect(Device device);
  // Lists devices by netlink, or else by sysfs, and records in `kernel` which of them works.
  std::vector<Device> list_devices(Kernel& kernel);

 private:
  std::optional<DeviceFile> find_rdma_cm_file();
  void find_missing_drivers(Machine& machine) const;

  SurveyScope scope_;
  FileTree files_;
  ProcessContext context_;
  RdmaNetlink netlink_;
};

}  // namespace rdmadoctor
