#pragma once

#include "probes/facts/machine.hpp"
#include "probes/host/mounts.hpp"

namespace rdmadoctor {

using Environment = std::map<std::string, std::string>;

Environment environment_from(const Strings& assignments);
Environment own_environment();

// The variables that bear on RDMA; nothing else is ever recorded.
Environment allow_listed(Environment environment);

// What /proc says of where a process is.
struct ProcessContext {
  Mounts mounts;
  Strings cgroups;
  Fact<std::string> pid_namespace;
  RDMADOCTOR_FIELDS(mounts, cgroups, pid_namespace)
};

ProcessContext read_process_context(const FileTree& files, const std::string& process);

// The distribution and the cloud.
HostInfo read_operating_system(const FileTree& files);

// Everything but the host name and kernel release, which are not in files.
HostInfo read_host_info(const FileTree& files, const ProcessContext& process,
                        const Environment& environment);

}  // namespace rdmadoctor
