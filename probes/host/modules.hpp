#pragma once

#include "probes/facts/machine.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// Returns the loaded modules that belong to the RDMA core or to a known RDMA driver.
Strings loaded_rdma_modules(const FileTree& files);

// Whether each module could be loaded into this kernel.
std::vector<Module> look_up_modules(const FileTree& files, const std::string& kernel_release,
                                    const Strings& names);

}  // namespace rdmadoctor
