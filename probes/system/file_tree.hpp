#pragma once

#include <cerrno>
#include <memory>

#include "probes/base/fact.hpp"
#include "probes/base/text.hpp"
#include "probes/system/confinement.hpp"

namespace rdmadoctor {

// Reads files by their absolute names below a root: the machine's, or a test's. What does not
// exist is absent; anything but a regular file is unreadable, so a read never waits on a FIFO.
class FileTree {
 public:
  explicit FileTree(std::string root = {}) : root_(std::move(root)) {}

  // Reads an untrusted tree, whose symbolic links must not lead out of it.
  explicit FileTree(Confinement confinement)
      : confinement_(std::make_shared<Confinement>(std::move(confinement))) {}

  [[nodiscard]] bool exists(const std::string& path) const;
  [[nodiscard]] Fact<std::string> read(const std::string& path,
                                       std::size_t limit = 16U << 20U) const;
  [[nodiscard]] Fact<std::string> read_at(const std::string& path, std::uint64_t offset,
                                          std::size_t length) const;
  // The names that contain `part`, in natural order.
  [[nodiscard]] Fact<Strings> list(const std::string& directory, std::string_view part = {}) const;
  [[nodiscard]] Fact<std::string> link_target(const std::string& path) const;
  [[nodiscard]] Fact<std::string> real_path(const std::string& path) const;

  // Reads a sysfs attribute: one short value, with its white space trimmed.
  [[nodiscard]] Fact<std::string> value(const std::string& path) const;
  [[nodiscard]] Strings lines(const std::string& path) const;

  template <class Parse, class T = typename std::invoke_result_t<Parse, std::string>::value_type>
  [[nodiscard]] Fact<T> parsed(const std::string& path, Parse parse) const {
    const auto text = value(path);
    if (!text.known()) {
      return Fact<T>::unreadable(text.error);
    }
    const auto result = parse(*text);
    return result ? Fact<T>(*result) : Fact<T>::unreadable(EBADMSG);
  }

  template <class Integer>
  [[nodiscard]] Fact<Integer> number(const std::string& path) const {
    return parsed(path, parse_number<Integer>);
  }

 private:
  [[nodiscard]] Descriptor open_for_reading(const std::string& path) const;

  std::string root_;
  std::shared_ptr<const Confinement> confinement_;
};

}  // namespace rdmadoctor
