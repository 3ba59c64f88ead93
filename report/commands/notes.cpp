#include "report/commands/notes.hpp"

#include "report/engine/words.hpp"
#include "report/rules/softroce/softroce.hpp"

namespace rdmadoctor {
namespace {

std::string on_loaded_modules(const Examination& /*exam*/, const Facts& facts) {
  const auto& appeared = facts.machine.kernel.modules_appeared;
  return appeared.empty()
             ? ""
             : fmt::format(
                   "The kernel loaded {} during this run. If RDMA failed before and works "
                   "now, load {} at boot.",
                   listing(appeared), agreeing(appeared, "it", "them"));
}

std::string on_reduced_size(const Examination& exam, const Facts& facts) {
  const auto asked = exam.options.traffic.size;
  const bool reduced = asked && !exam.options.traffic.sweep &&
                       std::ranges::any_of(facts.tests, [&](const TestRecord& it) {
                         return it.plan.spec.size < asked;
                       });
  return reduced ? "--size was reduced, to fit the memory that can be pinned or a datagram." : "";
}

std::string on_untested_network(const Examination& exam, const Facts& facts) {
  const auto usable = exam.usable_ports();
  if (usable.empty() || (std::ranges::none_of(facts.tests, &TestRecord::passed) &&
                         exam.options.command != Command::rxe)) {
    return {};
  }
  const bool software = std::ranges::any_of(usable, [](auto* it) { return is_rxe(it->device); });
  return fmt::format("Not tested: the network. {} For that, use `rdmadoctor serve` and `peer`.",
                     software ? "SoftRoCE loopback bypasses it, so it proves nothing about "
                                "firewalls (UDP 4791) or the MTU."
                              : "Loopback does not leave the adapter.");
}

std::string on_other_process(const Examination& exam, const Facts& facts) {
  if (facts.machine.view() != View::process || exam.usable_ports().empty()) {
    return {};
  }
  return fmt::format(
      "Not tested: {}its seccomp, SELinux or AppArmor policy, and whether its libraries run; they "
      "were only read.",
      facts.machine.vantage.value().cgroup_failure ? "its device cgroup, " : "");
}

std::string on_watching(const Examination& exam, const Facts& /*facts*/) {
  const auto asked = exam.options.watch_s;
  if (!asked || exam.ports.empty()) {
    return {};
  }
  double seconds = 0;
  Strings uncounted;
  for (const auto& view : exam.ports) {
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

Strings notes_for(const Examination& exam, const Facts& facts) {
  Strings notes;
  for (const auto note_on :
       {on_loaded_modules, on_reduced_size, on_untested_network, on_other_process, on_watching}) {
    notes.push_back(note_on(exam, facts));
  }
  std::erase(notes, "");
  return notes;
}

}  // namespace rdmadoctor
