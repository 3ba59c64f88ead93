#include "probes/traffic/surroundings.hpp"

#include <unistd.h>

#include "probes/host/counters.hpp"
#include "probes/host/sysfs_devices.hpp"

namespace rdmadoctor {

std::optional<cpu_set_t> parse_cpu_list(std::string_view text) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (const std::string_view range : split(text, ",")) {
    const auto dash = range.find('-');
    const auto first = parse_integer<unsigned>(range.substr(0, dash));
    const auto last = parse_integer<unsigned>(range.substr(dash + 1));
    if (!first || !last || *last >= CPU_SETSIZE) {
      return std::nullopt;
    }
    for (unsigned cpu = *first; cpu <= *last; ++cpu) {
      CPU_SET(cpu, &cpus);
    }
  }
  return cpus;
}

std::string presence_path(const Machine& machine, const std::string& device) {
  const Device* found =
      find_where(machine.devices, [&](const Device& it) { return it.name == device; });
  return found != nullptr && found->node
             ? fmt::format("/sys/class/infiniband_verbs/{}", base_name(found->node->path))
             : "";
}

Surroundings::Surroundings(const Machine& machine)
    : machine_(machine), quota_(files_, read_mounts(files_)), netlink_(RdmaNetlink::open()) {
  sched_getaffinity(0, sizeof allowed_cpus_, &allowed_cpus_);
}

Counters Surroundings::read_counters() {
  return device_ == nullptr
             ? Counters()
             : read_driver_counters(files_, netlink_ ? &*netlink_ : nullptr, *device_, port_);
}

void Surroundings::before(const PortAddress& port) {
  device_ = find_where(machine_.devices, [&](const Device& it) { return it.name == port.device; });
  port_ = port.port;
  cpu_set_t near = files_
                       .parsed(fmt::format("{}/{}/device/local_cpulist", rdma_class, port.device),
                               parse_cpu_list)
                       .value_or(allowed_cpus_);
  CPU_AND(&near, &near, &allowed_cpus_);
  sched_setaffinity(0, sizeof near, CPU_COUNT(&near) > 0 ? &near : &allowed_cpus_);
  counters_before_ = read_counters();
  throttled_before_ = quota_.throttled_us();
}

void Surroundings::after(EndResult& result) {
  if (!counters_before_.empty()) {
    result.counter_increases = counter_increases(counters_before_, read_counters());
  }
  if (const auto throttled = quota_.throttled_us(); throttled && throttled_before_) {
    result.throttled_us = *throttled - *throttled_before_;
  }
}

// A software device does its work on the CPUs too, so it needs one more. The load counts runnable
// threads, this one included, on the whole machine.
bool Surroundings::core_is_free() const {
  const int needed = device_ != nullptr && is_software(*device_) ? 2 : 1;
  const auto load = split(files_.value("/proc/loadavg").value_or({}), " /");
  const int others = load.size() > 3 ? parse_integer<int>(load[3]).value_or(1) - 1 : 0;
  return CPU_COUNT(&allowed_cpus_) >= needed && quota_.cpus().value_or(1) >= 1 &&
         sysconf(_SC_NPROCESSORS_ONLN) - others >= needed;
}

}  // namespace rdmadoctor
