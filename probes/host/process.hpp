#pragma once

#include "probes/facts/machine.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// Uses system calls wherever it can, so that it works without /proc.
Process read_own_process(const FileTree& files);
std::vector<unsigned> supplementary_groups();

}  // namespace rdmadoctor
