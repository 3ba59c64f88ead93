#include "probes/system/file_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <cstdlib>

#include "probes/system/descriptor.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t page = 4096;

template <class T>
Fact<T> absent_or_unreadable(int error) {
  return Fact<T>::unreadable(error == ENOENT || error == ENOTDIR ? 0 : error);
}

}  // namespace

bool FileTree::exists(const std::string& path) const {
  return confinement_ ? confinement_->find(path).has_value()
                      : access((root_ + path).c_str(), F_OK) == 0;
}

Descriptor FileTree::open_for_reading(const std::string& path) const {
  return confinement_ ? confinement_->open_for_reading(path)
                      : Descriptor(open((root_ + path).c_str(),
                                        O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

Fact<std::string> FileTree::read_at(const std::string& path, std::uint64_t offset,
                                    std::size_t length) const {
  const Descriptor file = open_for_reading(path);
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    return absent_or_unreadable<std::string>(errno);
  }
  if (!S_ISREG(status.st_mode)) {
    return Fact<std::string>::unreadable(S_ISDIR(status.st_mode) ? EISDIR : EINVAL);
  }
  std::string content;
  // st_size is only a hint: it is 0 for files in /proc, and one page for those in /sys.
  const auto chunk = std::max(static_cast<std::size_t>(status.st_size), page);
  while (content.size() < length) {
    const auto have = content.size();
    content.resize(have + std::min(chunk, length - have));
    const auto count =
        pread(file.get(), &content[have], content.size() - have, static_cast<off_t>(offset + have));
    if (count < 0) {
      return Fact<std::string>::unreadable(errno);
    }
    content.resize(have + static_cast<std::size_t>(count));
    if (count == 0) {
      break;
    }
  }
  return content;
}

Fact<std::string> FileTree::read(const std::string& path, std::size_t limit) const {
  auto content = read_at(path, 0, limit + 1);
  return content.known() && content->size() > limit ? Fact<std::string>::unreadable(EFBIG)
                                                    : std::move(content);
}

Fact<Strings> FileTree::list(const std::string& directory, std::string_view part) const {
  Descriptor opened = open_for_reading(directory);
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opened ? fdopendir(opened.get()) : nullptr,
                                                   closedir);
  if (!stream) {
    return absent_or_unreadable<Strings>(errno);
  }
  opened.release();
  Strings names;
  while (const dirent* entry = readdir(stream.get())) {
    if (const std::string_view name = entry->d_name;
        name != "." && name != ".." && mentions(name, part)) {
      names.emplace_back(name);
    }
  }
  std::ranges::sort(names, natural_less);
  return names;
}

Fact<std::string> FileTree::link_target(const std::string& path) const {
  std::string target;
  if (!confinement_) {
    target = read_link(AT_FDCWD, root_ + path);
  } else if (const auto entry = confinement_->find(path, false)) {
    target = read_link(entry->handle.get(), "");
  } else {
    errno = entry.error();
  }
  return target.empty() ? absent_or_unreadable<std::string>(errno) : target;
}

Fact<std::string> FileTree::real_path(const std::string& path) const {
  if (confinement_) {
    const auto entry = confinement_->find(path);
    return entry ? entry->path : absent_or_unreadable<std::string>(entry.error());
  }
  std::array<char, PATH_MAX> resolved{};
  if (realpath((root_ + path).c_str(), resolved.data()) == nullptr) {
    return absent_or_unreadable<std::string>(errno);
  }
  const std::string_view whole = resolved.data();
  return std::string(whole.starts_with(root_) ? whole.substr(root_.size()) : whole);
}

Fact<std::string> FileTree::value(const std::string& path) const {
  auto content = read(path, page);
  if (!content.known()) {
    return content;
  }
  const auto text = trim(*content);
  return text.empty() ? Fact<std::string>::unreadable(ENODATA) : std::string(text);
}

Strings FileTree::lines(const std::string& path) const {
  return split(read(path).value_or({}), "\r\n");
}

}  // namespace rdmadoctor
