#pragma once

#include "probes/facts/device.hpp"
#include "probes/host/mounts.hpp"

namespace rdmadoctor {

// Stats the device file and tries to open it. rdma-core hides the errno of a failed open, so this
// is the only way to learn the cause.
void try_device_file(DeviceFile& device_file, const Mounts& mounts);

}  // namespace rdmadoctor
