#pragma once

#include "probes/facts/machine.hpp"

namespace rdmadoctor {

// Below this memlock limit, NCCL, UCX and MPI are likely to fail.
constexpr std::uint64_t ample_memlock = 1U << 30U;

// How much this process may pin; `unlimited` when a capability lifts the limit.
std::uint64_t pinnable_bytes(const Machine& machine);

// Whether memlock.low or cgroup.limit explains this failure, so that no other finding should.
bool is_due_to_limits(const Machine& machine, std::string_view device, const Failure& failure);

}  // namespace rdmadoctor
