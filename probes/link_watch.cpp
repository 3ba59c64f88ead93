#include "probes/link_watch.hpp"

#include "probes/device_jobs.hpp"
#include "probes/host/counters.hpp"
#include "probes/host/sysfs_devices.hpp"
#include "probes/survey.hpp"
#include "probes/system/wait.hpp"

namespace rdmadoctor {
namespace {

constexpr double sample_interval_s = 0.5;
constexpr std::size_t most_state_changes = 100;
constexpr auto time_for_last_survey = Seconds(2);
constexpr SurveyScope link_scope{.verbs = false, .counters = true, .holders = true};

void sample_ports(Machine& machine, const Options& options, Deadline deadline) {
  const FileTree files;
  RdmaNetlink netlink;
  const auto selected = [&](const Device& it) { return options.selects(it); };
  update_devices(machine, devices_where(machine, selected), deadline, [&](Device device) {
    const auto listed = device.index ? netlink.ports(*device.index).value_or(std::vector<Port>())
                                     : std::vector<Port>();
    for (auto& port : device.ports) {
      const Port* now =
          find_where(listed, [&](const Port& it) { return it.number == port.number; });
      port.state =
          now != nullptr ? now->state : read_port_state(files, device.name, port.number).state;
      port.counters = read_port_counters(files, netlink, device, port);
    }
    return device;
  });
}

void record_samples(const Machine& before, Machine& after, double at_s) {
  for (std::size_t device = 0; device < after.devices.size(); ++device) {
    for (std::size_t at = 0; Port & port : after.devices[device].ports) {
      record_sample(port.watch ? *port.watch : port.watch.emplace(),
                    before.devices[device].ports[at++], port, at_s);
    }
  }
}

// Copies each port's watch into the last survey, and adds the devices that were removed meanwhile.
void merge_watched(const Machine& watched, Machine& last) {
  for (const Device& device : watched.devices) {
    const auto same = std::ranges::find(last.devices, device.name, &Device::name);
    if (same == last.devices.end()) {
      last.devices.emplace_back(device).vanished = true;
      continue;
    }
    for (Port& port : same->ports) {
      const auto seen = std::ranges::find(device.ports, port.number, &Port::number);
      port.watch = seen != device.ports.end() ? seen->watch : std::nullopt;
    }
  }
}

}  // namespace

void record_sample(PortWatch& watch, const Port& before, const Port& after, double at_s) {
  watch.seconds = at_s;
  watch.has_counters |= !after.counters.value_or({}).empty();
  for (const auto& [name, increase] :
       counter_increases(before.counters.value_or({}), after.counters.value_or({}))) {
    watch.increases[name] += increase;
    ++watch.rises[name];
  }
  if (after.state != before.state && watch.changes.size() < most_state_changes) {
    watch.changes.push_back({at_s, after.state});
  }
}

Machine watch_links(const Options& options, Deadline deadline,
                    const std::function<void(double)>& on_sample) {
  Machine machine = survey_machine(options, link_scope, deadline);
  if (machine.devices.empty()) {
    return machine;
  }
  const auto start = Clock::now();
  const auto end = Deadline::after_seconds(options.watch_s.value_or(0));
  const auto has_time_left = [&] {
    return Milliseconds(deadline.milliseconds_left()) > time_for_last_survey;
  };
  bool sampled = false;
  try {
    while (!end.passed() && has_time_left()) {
      pause_until(end.earlier(Deadline::after_seconds(sample_interval_s)));
      const Machine before = machine;
      sample_ports(machine, options, deadline);
      const double at_s = std::chrono::duration<double>(Clock::now() - start).count();
      record_samples(before, machine, at_s);
      sampled = true;
      on_sample(at_s);
    }
  } catch (const Interrupted&) {
    if (!sampled) {
      throw;
    }
  }
  // A driver that has hung would hang a second survey too.
  Machine last =
      machine.incidents.empty() ? survey_machine(options, link_scope, deadline) : machine;
  merge_watched(machine, last);
  return last;
}

}  // namespace rdmadoctor
