#pragma once

#include "probes/targets/target.hpp"

namespace rdmadoctor {

// For a worker, and for good: takes on the target's device cgroup, namespaces, root and
// credentials. It stays out of the target's pid namespace, cannot be traced or looked into through
// /proc, and keeps no descriptor of the host. From then on it must never exec or dlopen.
// Throws CallFailed, but for the cgroup, whose failure it returns.
std::optional<Failure> enter_target_context(const Target& target);

}  // namespace rdmadoctor
