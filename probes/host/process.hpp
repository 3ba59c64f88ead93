#pragma once

#include "probes/facts/machine.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// By system calls where there are any, so that it works without /proc.
Process read_own_process(const FileTree& files);
std::vector<unsigned> supplementary_groups();

}  // namespace rdmadoctor
