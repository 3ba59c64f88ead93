#include "report/commands/machine.hpp"

namespace rdmadoctor {
namespace {

std::string on_reduced_size(const Assessment& host, const Facts& facts) {
  const auto asked = host.options.traffic.size;
  const bool reduced = asked && !host.options.traffic.sweep &&
                       std::ranges::any_of(facts.tests, [&](const TestRecord& it) {
                         return it.plan.spec.size < asked;
                       });
  return reduced ? "--size was reduced, to fit in a datagram or in the memory that can be pinned."
                 : "";
}

std::string on_untested_network(const Assessment& host, const Facts& facts) {
  const bool looks_fine =
      !host.usable_ports().empty() &&
      (host.focus.softroce_only || std::ranges::any_of(facts.tests, &TestRecord::passed));
  return looks_fine ? "Not tested: the network. For that, use `rdmadoctor serve` and `peer`." : "";
}

std::string on_other_process(const Assessment& host, const Facts& facts) {
  if (facts.machine.view() != View::process || host.usable_ports().empty()) {
    return {};
  }
  return fmt::format(
      "Not tested: {}its seccomp, SELinux or AppArmor policy, and whether its libraries run; they "
      "were only read.",
      facts.machine.vantage.value().cgroup_failure ? "its device cgroup, " : "");
}

std::string on_watching(const Assessment& host, const Facts& /*facts*/) {
  const auto asked = host.options.watch_s;
  if (!asked || host.ports.empty()) {
    return {};
  }
  double seconds = 0;
  Strings uncounted;
  for (const auto& view : host.ports) {
    const PortWatch watch = view.port.watch.value_or(PortWatch{});
    seconds = std::max(seconds, watch.seconds);
    if (!watch.has_counters) {
      uncounted.push_back(view.subject);
    }
  }
  return fmt::format(
      "Watched for {:.0f} s{}.{}", seconds,
      seconds < asked ? fmt::format(" of the {:g} asked for", *asked) : "",
      uncounted.empty() ? "" : " No counters could be read on " + listing(uncounted) + ".");
}

}  // namespace

void add_notes(const Assessment& host, const Facts& facts, Report& report) {
  // Our queries make the kernel load modules, which can hide why a program failed earlier.
  if (const auto& loaded = facts.machine.kernel.modules_appeared;
      !loaded.empty() && !report.answer_is_no && !facts.rxe) {
    report.notes.push_back(
        fmt::format("The kernel loaded {} during this run. If RDMA failed before and works now, "
                    "load {} at boot.",
                    listing(loaded), agreeing(loaded, "it", "them")));
  }
  for (const auto note_on : {on_reduced_size, on_untested_network, on_other_process, on_watching}) {
    report.notes.push_back(note_on(host, facts));
  }
  std::erase(report.notes, "");
}

}  // namespace rdmadoctor
