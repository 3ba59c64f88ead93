#pragma once

#include "probes/facts/machine.hpp"

// These make the first calls of any RDMA program. They load the libraries, so run them in a worker.
namespace rdmadoctor {

UserSpace try_libraries(const Machine& machine);

// Returns the device with Device::verbs set, and with the port facts that only verbs gives.
Device try_device(Device device, const Machine& machine);

}  // namespace rdmadoctor
