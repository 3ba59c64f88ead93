#pragma once

#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// Whether a file is a shared object of this program's word size.
bool is_native_elf(const FileTree& files, const std::string& path);

// The libraries that a shared object needs, read as data.
Fact<Strings> needed_libraries(const FileTree& files, const std::string& path);

}  // namespace rdmadoctor
