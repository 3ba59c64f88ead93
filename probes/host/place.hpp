#pragma once

#include "probes/facts/machine.hpp"
#include "probes/host/mounts.hpp"

namespace rdmadoctor {

using Environment = std::map<std::string, std::string>;

Environment own_environment();

// The variables that bear on RDMA; nothing else is ever recorded.
Environment allow_listed(const Environment& environment);

// Everything but the host name and kernel release, which are not in files.
Place read_place(const FileTree& files, const Mounts& mounts, const Environment& environment);

}  // namespace rdmadoctor
