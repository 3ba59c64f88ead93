#pragma once

#include "probes/facts/machine.hpp"
#include "probes/system/jobs.hpp"

namespace rdmadoctor {

using Devices = std::vector<Device*>;

// Leaves out devices that have already hung or crashed a worker.
Devices devices_where(Machine& machine, const std::function<bool(const Device&)>& wanted);

std::vector<Job> jobs_for(const Devices& devices);

// Runs `work` on each device in a worker, and replaces the device with the result.
void update_devices(Machine& machine, const Devices& devices, Deadline deadline,
                    const std::function<Device(const Device&)>& work);

}  // namespace rdmadoctor
