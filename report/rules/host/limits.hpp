#pragma once

#include "probes/facts/machine.hpp"
#include "report/engine/machine_view.hpp"

namespace rdmadoctor {

// Below this memlock limit, NCCL, UCX and MPI are likely to fail.
constexpr std::uint64_t ample_memlock = 1U << 30U;

// How much this process may pin; `unlimited` when a capability lifts the limit.
std::uint64_t pinnable_bytes(const Machine& machine);

// Whether a finding of the limits layer explains this failure, so that no other finding should.
bool is_due_to_limits(const Machine& machine, std::string_view device, const Failure& failure);

// Whether a probe or a test failed because no more files could be opened.
bool ran_out_of_descriptors(const MachineView& host);

}  // namespace rdmadoctor
