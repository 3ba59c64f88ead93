#pragma once

#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

struct Mount {
  std::string root;  // the directory of the filesystem that is mounted
  std::string point;
  Strings options;
  std::string filesystem;
  Strings filesystem_options;
  RDMADOCTOR_FIELDS(root, point, options, filesystem, filesystem_options)
};

using Mounts = std::vector<Mount>;

// Functions that take a `process` read that directory of /proc.
inline const std::string own_process = "/proc/self";

Mounts read_mounts(const FileTree& files, const std::string& process = own_process);

// The mount through which a path is reached, or null.
const Mount* mount_holding(const Mounts& mounts, std::string_view path);

}  // namespace rdmadoctor
