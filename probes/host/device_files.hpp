#pragma once

#include "probes/facts/device.hpp"
#include "probes/host/mounts.hpp"

namespace rdmadoctor {

// Looks at the node's path and opens it. rdma-core hides the errno of a failed open, so the cause
// can only be learned this way.
void try_device_file(DeviceFile& device_file, const Mounts& mounts);

}  // namespace rdmadoctor
