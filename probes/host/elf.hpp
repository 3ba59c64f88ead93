#pragma once

#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// Whether a file is a shared object of this program's word size.
bool is_native_elf(const FileTree& files, const std::string& path);

// Returns a shared object's DT_NEEDED entries, without loading it.
Fact<Strings> needed_libraries(const FileTree& files, const std::string& path);

}  // namespace rdmadoctor
