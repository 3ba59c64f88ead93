#pragma once

#include "probes/targets/target.hpp"

namespace rdmadoctor {

// Irreversibly gives the calling worker the target's device cgroup, namespaces, root and
// credentials. The worker stays out of the target's pid namespace, cannot be traced or read through
// /proc, and keeps no descriptor of the host. Afterwards it must never exec or dlopen. A failure to
// join the cgroup is returned, and any other is thrown as CallFailed.
std::optional<Failure> enter_target_context(const Target& target);

}  // namespace rdmadoctor
