#pragma once

#include "probes/facts/machine.hpp"
#include "probes/system/jobs.hpp"

namespace rdmadoctor {

using Devices = std::vector<Device*>;

// Those that have already hung or crashed a worker are left out.
Devices devices_where(Machine& machine, const std::function<bool(const Device&)>& wanted);

std::vector<Job> jobs_for(const Devices& devices);

// Replaces each device by what `work` makes of it in a worker.
void update_devices(Machine& machine, const Devices& devices, Deadline deadline,
                    const std::function<Device(const Device&)>& work);

}  // namespace rdmadoctor
