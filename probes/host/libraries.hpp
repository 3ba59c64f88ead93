#pragma once

#include "probes/facts/machine.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

// Reads installed libraries as data; it runs none of them.
class Libraries {
 public:
  Libraries(const FileTree& files, const Process& process);

  // Where the dynamic loader would find it; empty if nowhere.
  [[nodiscard]] std::string find(const std::string& soname) const;

  // From the file's name: libibverbs.so.1.14.44.0 is release 44.
  [[nodiscard]] std::optional<int> release_of(const std::string& path) const;

  [[nodiscard]] std::optional<Providers> providers_of(const std::string& libibverbs) const;
  [[nodiscard]] std::vector<Middleware> middleware() const;

  // All that files can tell without a trial. `in_use` are the files that a process has mapped.
  [[nodiscard]] UserSpace inspect_all(const Strings& in_use) const;

 private:
  [[nodiscard]] Library inspect(const std::string& soname, const Strings& in_use) const;
  [[nodiscard]] Fact<Strings> configured_drivers(const std::string& directory) const;

  const FileTree& files_;
  const Process& process_;
  Strings search_path_;
  std::string loader_cache_;
};

}  // namespace rdmadoctor
