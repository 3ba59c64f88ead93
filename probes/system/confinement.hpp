#pragma once

#include "probes/system/descriptor.hpp"
#include "probes/system/result.hpp"

namespace rdmadoctor {

// A directory that no path can escape. Links and ".." are resolved here and never by the kernel, so
// the directory's owner can neither redirect a lookup nor race one.
class Confinement {
 public:
  // `mount_point` is the path that the directory represents, such as "/sys" for a copy of sysfs.
  static Result<Confinement> open(const std::string& directory, std::string mount_point = "/");

  struct Entry {
    Descriptor handle;  // O_PATH: nothing has been opened for I/O
    Descriptor parent;
    std::string path;
  };

  // The error is an errno.
  [[nodiscard]] tl::expected<Entry, int> find(const std::string& path, bool follow = true) const;

  // Opens a regular file or a directory, and never a device or FIFO. Sets errno on failure.
  [[nodiscard]] Descriptor open_for_reading(const std::string& path) const;

 private:
  Confinement(Descriptor root, std::string mount_point)
      : root_(std::move(root)), mount_point_(std::move(mount_point)) {}

  Descriptor root_;
  std::string mount_point_;
};

// Returns a symbolic link's target, or "" with errno set.
std::string read_link(int directory, const std::string& name);

}  // namespace rdmadoctor
