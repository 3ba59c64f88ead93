#pragma once

#include "probes/facts/machine.hpp"
#include "probes/host/mounts.hpp"

namespace rdmadoctor {

using Environment = std::map<std::string, std::string>;

Environment environment_from(const Strings& assignments);
Environment own_environment();

// Keeps only the variables that affect RDMA. Others may hold secrets, and are never recorded.
Environment allow_listed(Environment environment);

// The parts of /proc/PID that show which container or systemd unit a process runs in.
struct ProcessContext {
  Mounts mounts;
  Strings cgroups;
  Fact<std::string> pid_namespace;
  RDMADOCTOR_FIELDS(mounts, cgroups, pid_namespace)
};

ProcessContext read_process_context(const FileTree& files, const std::string& process);

// Sets only the distribution and the cloud.
HostInfo read_operating_system(const FileTree& files);

// Sets everything but the host name and the kernel release, which come from uname.
HostInfo read_host_info(const FileTree& files, const ProcessContext& process,
                        const Environment& environment);

}  // namespace rdmadoctor
