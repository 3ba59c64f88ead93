#include "probes/host/nodes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "probes/system/descriptor.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

Fact<FileStatus> look_at(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    return Fact<FileStatus>::unreadable(errno == ENOENT || errno == ENOTDIR ? 0 : errno);
  }
  FileStatus file{.mode = status.st_mode & 07777U, .uid = status.st_uid, .gid = status.st_gid};
  if (S_ISCHR(status.st_mode)) {
    file.number = DeviceNumber{major(status.st_rdev), minor(status.st_rdev)};
  }
  return file;
}

// A node with another number is some other device, and opening that could have effects.
bool is_expected(const Fact<FileStatus>& file, const DeviceFile& node) {
  return file.known() && file->number && (!node.expected || file->number == node.expected);
}

int open_error(const std::string& path) {
  const Descriptor opened(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY));
  return opened ? 0 : errno;
}

}  // namespace

void try_node(DeviceFile& node, const Mounts& mounts) {
  announce_step("opening " + node.path);
  node.file = look_at(node.path);
  if (is_expected(node.file, node)) {
    node.open_error = open_error(node.path);
  }
  if (node.opens()) {
    return;
  }
  if (node.expected) {
    const auto fallback =
        fmt::format("/dev/char/{}:{}", node.expected->major, node.expected->minor);
    node.fallback_opens = is_expected(look_at(fallback), node) && open_error(fallback) == 0;
  }
  if (const Mount* mount = mount_holding(mounts, node.path)) {
    node.mount_point = mount->point;
    node.filesystem = mount->filesystem;
  }
  struct statvfs filesystem{};
  node.nodev = statvfs(node.path.c_str(), &filesystem) == 0 && (filesystem.f_flag & ST_NODEV) != 0;
}

}  // namespace rdmadoctor
