#include "probes/device_jobs.hpp"

#include "probes/facts/drivers.hpp"

namespace rdmadoctor {

Devices devices_where(Machine& machine, const std::function<bool(const Device&)>& wanted) {
  Devices devices;
  for (auto& device : machine.devices) {
    const bool has_incident = std::ranges::any_of(
        machine.incidents, [&](const Incident& it) { return it.subject == device.name; });
    if (!has_incident && wanted(device)) {
      devices.push_back(&device);
    }
  }
  return devices;
}

std::vector<Job> jobs_for(const Devices& devices) {
  return transformed(devices, [](const Device* device) {
    const Driver* driver = driver_of(*device);
    return Job{device->name, std::string(driver != nullptr ? driver->module : "")};
  });
}

void update_devices(Machine& machine, const Devices& devices, Deadline deadline,
                    const std::function<Device(const Device&)>& work) {
  auto outcomes =
      run_jobs(jobs_for(devices), deadline, [&](std::size_t at) { return work(*devices[at]); });
  for (std::size_t at = 0; at < devices.size(); ++at) {
    if (outcomes[at]) {
      *devices[at] = std::move(*outcomes[at]);
    } else {
      machine.incidents.push_back(outcomes[at].error());
    }
  }
}

}  // namespace rdmadoctor
