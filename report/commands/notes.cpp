#include "report/commands/machine.hpp"

namespace rdmadoctor {
namespace {

std::string watch_note(const Assessment& host, double asked_s) {
  double seconds = 0;
  for (const auto& view : host.ports) {
    seconds = std::max(seconds, view.port.watch.value_or(PortWatch{}).seconds);
  }
  const auto uncounted = subjects_of(
      host.ports_where([](auto& it) { return !it.port.watch || !it.port.watch->has_counters; }));
  return fmt::format(
      "Watched for {:.0f} s{}.{}", seconds,
      seconds < asked_s ? fmt::format(" of the {:g} asked for", asked_s) : "",
      uncounted.empty() ? "" : " No counters could be read on " + listing(uncounted) + ".");
}

}  // namespace

void add_notes(const Assessment& host, const Facts& facts, Report& report) {
  Strings& notes = report.notes;
  const TrafficOptions& traffic = host.options.traffic;
  const bool any_usable = !host.usable_ports().empty();
  // Our queries make the kernel load modules, which can hide why a program failed earlier.
  if (const auto& loaded = facts.machine.kernel.modules_appeared;
      !loaded.empty() && !report.answer_is_no && !facts.rxe) {
    notes.push_back(
        fmt::format("The kernel loaded {} during this run. If RDMA failed before and works now, "
                    "load {} at boot.",
                    listing(loaded), agreeing(loaded, "it", "them")));
  }
  if (!traffic.sweep && std::ranges::any_of(facts.tests, [&](auto& it) {
        return it.plan.spec.size < traffic.size;
      })) {
    notes.emplace_back(
        "--size was reduced, to fit in a datagram or in the memory that can be pinned.");
  }
  if (any_usable &&
      (host.focus.softroce_only || std::ranges::any_of(facts.tests, &TestRecord::passed))) {
    notes.emplace_back("Not tested: the network. For that, use `rdmadoctor serve` and `peer`.");
  }
  if (any_usable && facts.machine.view() == View::process) {
    notes.push_back(
        fmt::format("Not tested: {}its seccomp, SELinux or AppArmor policy, and whether its "
                    "libraries run; they were only read.",
                    facts.machine.vantage.value().cgroup_failure ? "its device cgroup, " : ""));
  }
  if (host.options.watch_s && !host.ports.empty()) {
    notes.push_back(watch_note(host, *host.options.watch_s));
  }
}

}  // namespace rdmadoctor
