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

using Watches = std::map<std::pair<std::string, int>, PortWatch>;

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

void record_samples(Watches& watches, const Machine& before, const Machine& after, double at_s) {
  for (std::size_t device = 0; device < after.devices.size(); ++device) {
    const auto& ports = after.devices[device].ports;
    for (std::size_t port = 0; port < ports.size(); ++port) {
      record_sample(watches[{after.devices[device].name, ports[port].number}],
                    before.devices[device].ports[port], ports[port], at_s);
    }
  }
}

void attach_watches(Machine& machine, const Watches& watches) {
  for (auto& device : machine.devices) {
    for (auto& port : device.ports) {
      if (const auto found = watches.find({device.name, port.number}); found != watches.end()) {
        port.watch = found->second;
      }
    }
  }
}

void keep_removed_devices(Machine& last, const Machine& watched) {
  for (Device device : watched.devices) {
    if (std::ranges::count(last.devices, device.name, &Device::name) == 0) {
      device.vanished = true;
      last.devices.push_back(std::move(device));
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
  Watches watches;
  try {
    while (!end.passed() && has_time_left()) {
      pause_until(end.earlier(Deadline::after_seconds(sample_interval_s)));
      const Machine before = machine;
      sample_ports(machine, options, deadline);
      const double at_s = std::chrono::duration<double>(Clock::now() - start).count();
      record_samples(watches, before, machine, at_s);
      on_sample(at_s);
    }
  } catch (const Interrupted&) {
    if (watches.empty()) {
      throw;
    }
  }
  // A driver that has hung would hang a second survey too.
  Machine last =
      machine.incidents.empty() ? survey_machine(options, link_scope, deadline) : machine;
  keep_removed_devices(last, machine);
  attach_watches(last, watches);
  return last;
}

}  // namespace rdmadoctor
