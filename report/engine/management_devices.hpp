#pragma once

#include <set>

#include "probes/facts/machine.hpp"

namespace rdmadoctor {

// The RDMA devices that only manage a fabric, and that no program's data goes through: the SMI
// sub-devices of ConnectX-8, and the functions that lead to the NVSwitches of an HGX B200 or B300.
std::set<const Device*> management_devices(const Machine& machine);

}  // namespace rdmadoctor
