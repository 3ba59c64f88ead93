#include "probes/system/confinement.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>

#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

constexpr int most_links = 40;
constexpr std::size_t deepest_path = 128;

class PathWalk {
 public:
  PathWalk(int root, const std::string& mount_point) : root_(root), mount_point_(mount_point) {}

  tl::expected<Confinement::Entry, int> to(const std::string& path, bool follow) {
    int error = enqueue_path(path);
    while (error == 0 && !remaining_.empty()) {
      const std::string name = std::move(remaining_.back());
      remaining_.pop_back();
      error = step(name, follow || !remaining_.empty());
    }
    if (error != 0) {
      return tl::make_unexpected(error);
    }
    Confinement::Entry entry{.path = (mount_point_ == "/" ? "" : mount_point_) + "/" +
                                     join(names_, "/")};
    for (Descriptor* wanted : {&entry.handle, &entry.parent}) {
      *wanted = opened_.empty() ? Descriptor(fcntl(root_, F_DUPFD_CLOEXEC, 0)) : step_back();
    }
    return entry;
  }

 private:
  int enqueue_path(std::string_view path) {
    if (path.starts_with('/')) {
      if (!is_within(path, mount_point_)) {
        return ENOENT;
      }
      path.remove_prefix(mount_point_.size());
      opened_.clear();
      names_.clear();
    }
    const Strings names = split(path, "/");
    remaining_.insert(remaining_.end(), names.rbegin(), names.rend());
    return 0;
  }

  Descriptor step_back() {
    Descriptor last = std::move(opened_.back());
    opened_.pop_back();
    names_.pop_back();
    return last;
  }

  int step(const std::string& name, bool follow) {
    if (name == "." || name == "..") {
      if (name == ".." && !opened_.empty()) {
        step_back();
      }
      return 0;
    }
    Descriptor next(openat(opened_.empty() ? root_ : opened_.back().get(), name.c_str(),
                           O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (!next || fstat(next.get(), &status) != 0) {
      return errno;
    }
    if (S_ISLNK(status.st_mode) && follow) {
      const std::string target = read_link(next.get(), "");
      if (target.empty()) {
        return errno;
      }
      return ++links_ > most_links ? ELOOP : enqueue_path(target);
    }
    opened_.push_back(std::move(next));
    names_.push_back(name);
    return opened_.size() > deepest_path ? ENAMETOOLONG : 0;
  }

  int root_;
  const std::string& mount_point_;
  Strings remaining_;  // in reverse order
  std::vector<Descriptor> opened_;
  Strings names_;
  int links_ = 0;
};

}  // namespace

std::string read_link(int directory, const std::string& name) {
  std::array<char, PATH_MAX> target{};
  errno = ENOENT;
  const auto length = readlinkat(directory, name.c_str(), target.data(), target.size());
  return {target.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

Result<Confinement> Confinement::open(const std::string& directory, std::string mount_point) {
  Descriptor root(::open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root) {
    return failed(directory, errno);
  }
  return Confinement(std::move(root), std::move(mount_point));
}

tl::expected<Confinement::Entry, int> Confinement::find(const std::string& path,
                                                        bool follow) const {
  return PathWalk(root_.get(), mount_point_).to(path, follow);
}

Descriptor Confinement::open_for_reading(const std::string& path) const {
  const auto refuse = [](int error) {
    errno = error;
    return Descriptor();
  };
  const auto entry = find(path);
  struct stat status{};
  if (!entry || fstat(entry->handle.get(), &status) != 0) {
    return refuse(entry ? errno : entry.error());
  }
  constexpr int reading = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW;
  if (S_ISDIR(status.st_mode)) {
    return Descriptor(openat(entry->handle.get(), ".", reading));
  }
  if (!S_ISREG(status.st_mode)) {
    return refuse(EINVAL);
  }
  Descriptor file(
      openat(entry->parent.get(), std::string(base_name(entry->path)).c_str(), reading));
  return !file || is_same_file(file, status) ? std::move(file) : refuse(ESTALE);
}

}  // namespace rdmadoctor
