#pragma once

#include "probes/facts/machine.hpp"
#include "report/engine/finding.hpp"

// Fixes that fit the place where the user is. Each asks for the least privilege that works.
namespace rdmadoctor {

// The runtimes to give advice for: the one that is known, or the likely ones.
std::vector<Runtime> likely_runtimes(const HostInfo& place);

Fixes add_device_files(const Machine& machine, const Strings& paths, bool need_access_only);
Fixes raise_memlock(const Machine& machine);
Fixes share_host_network(const Machine& machine);

// For each runtime, all that it needs for these nodes.
Fixes container_recipes(const Machine& machine, const Strings& paths, bool needs_host_network);

enum class Package { verbs, providers, cm, libfabric, ucx, libnl };
Fixes install_package(const HostInfo& place, Package package, bool again = false);
Fixes upgrade_rdma_core(const HostInfo& place, int release);

const Module* find_module(const Kernel& kernel, std::string_view name);
// What stands in a module's way, as far as is known.
Strings module_evidence(const Machine& machine, std::string_view name);
Fixes load_module(const Machine& machine, std::string_view name);

Fix read_kernel_log(std::string_view about);

// "image" in a container, otherwise "host".
std::string software_home(const HostInfo& place);

}  // namespace rdmadoctor
