#pragma once

#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

struct Mount {
  std::string root;  // the directory of the filesystem that is mounted
  std::string point;
  Strings options;
  std::string filesystem;
  Strings filesystem_options;
};

using Mounts = std::vector<Mount>;

Mounts read_mounts(const FileTree& files);

// The mount through which a path is reached, or null.
const Mount* mount_holding(const Mounts& mounts, std::string_view path);

bool is_within(std::string_view path, std::string_view directory);

}  // namespace rdmadoctor
