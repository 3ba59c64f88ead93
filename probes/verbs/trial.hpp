#pragma once

#include "probes/facts/machine.hpp"

// Does what any RDMA program does first. These load the libraries, so they belong in a worker.
namespace rdmadoctor {

UserSpace try_libraries(const Machine& machine);

// Returns the device with its trial, and with what only verbs can tell of its ports.
Device try_device(Device device, const Machine& machine);

}  // namespace rdmadoctor
