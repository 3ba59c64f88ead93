#include "probes/host/device_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "probes/system/descriptor.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

Fact<FileStatus> stat_file(const std::string& path) {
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

// A file with another major:minor is some other device, and opening that could have side effects.
bool is_expected(const Fact<FileStatus>& file, const DeviceFile& device_file) {
  return file.known() && file->number &&
         (!device_file.expected || file->number == device_file.expected);
}

int open_error(const std::string& path) {
  const Descriptor opened(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY));
  return opened ? 0 : errno;
}

}  // namespace

void try_device_file(DeviceFile& device_file, const Mounts& mounts) {
  announce_step("opening " + device_file.path);
  device_file.file = stat_file(device_file.path);
  if (is_expected(device_file.file, device_file)) {
    device_file.open_error = open_error(device_file.path);
  }
  if (device_file.opens()) {
    return;
  }
  if (device_file.expected) {
    const auto fallback =
        fmt::format("/dev/char/{}:{}", device_file.expected->major, device_file.expected->minor);
    device_file.fallback_opens =
        is_expected(stat_file(fallback), device_file) && open_error(fallback) == 0;
  }
  if (const Mount* mount = mount_holding(mounts, device_file.path)) {
    device_file.mount_point = mount->point;
    device_file.filesystem = mount->filesystem;
  }
  struct statvfs filesystem{};
  device_file.nodev =
      statvfs(device_file.path.c_str(), &filesystem) == 0 && (filesystem.f_flag & ST_NODEV) != 0;
}

}  // namespace rdmadoctor
