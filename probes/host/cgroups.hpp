#pragma once

#include "probes/facts/machine.hpp"
#include "probes/host/mounts.hpp"

namespace rdmadoctor {

bool shares_cgroup(const FileTree& files, std::string_view controller, const std::string& process);

// Returns a process's cgroup directory for a controller, followed by its visible ancestors.
Strings cgroup_directories(const FileTree& files, const Mounts& mounts, std::string_view controller,
                           const std::string& process = own_process);

std::vector<CgroupLimit> read_rdma_limits(const FileTree& files, const Mounts& mounts,
                                          const std::string& process = own_process);

std::optional<CgroupCeiling> read_memory_limit(const FileTree& files, const Mounts& mounts);

// The CPU quota of this process's cgroups, for measurements that it could distort.
class CpuQuota {
 public:
  CpuQuota(const FileTree& files, const Mounts& mounts);

  [[nodiscard]] const std::optional<CgroupCeiling>& limit() const { return limit_; }
  [[nodiscard]] bool is_under_one_cpu() const { return limit_ && limit_->amount < 1; }
  // Returns the total time throttled so far, or nullopt if there is no quota.
  [[nodiscard]] std::optional<std::uint64_t> throttled_us() const;

 private:
  FileTree files_;
  std::optional<CgroupCeiling> limit_;
  Strings limited_directories_;
};

}  // namespace rdmadoctor
