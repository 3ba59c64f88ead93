#include <set>

#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

// Turns the faults that block the missing ports into failures, and returns how many ports they
// explain. Faults that look intended are used only if the others explain too few.
std::size_t fail_blocking_faults(const Assessment& host, Results& out, std::size_t missing,
                                 const std::string& why) {
  const PortList counted_ports = host.ports_that_count();
  std::set<const Fault*> blamed;
  std::set<const PortView*> explained;
  for (const bool intended : {false, true}) {
    if (explained.size() >= missing) {
      break;
    }
    for (const PortView& view : host.ports) {
      for (const Fault* fault : host.blockers_of(view)) {
        if ((fault->impact != Impact::blocks) == intended && !contains(counted_ports, &view) &&
            !host.options.ignores(fault->kind->id)) {
          blamed.insert(fault);
          explained.insert(&view);
        }
      }
    }
  }
  for (const Fault* fault : blamed) {
    out.annotations.push_back({fault, why, true});
  }
  return explained.size();
}

void check_port_count(const Assessment& host, Results& out) {
  const std::size_t present = host.ports_that_count().size();
  const std::size_t expected =
      host.options.expect_ports.value_or(host.options.expect_rate_gbit ? 1 : 0);
  if (present >= expected) {
    return;
  }
  const auto why = fmt::format("{} usable, and {} expected", counted(present, "port"), expected);
  if (fail_blocking_faults(host, out, expected - present, why) >= expected - present ||
      (host.ports.empty() && std::ranges::any_of(host.first_faults(), &Fault::blocks))) {
    return;
  }
  const auto all = subjects_of(host.ports_where([](auto&) { return true; }));
  out.add(kinds::too_few_ports, Impact::failure, {}, "there are fewer ports than expected",
          {why, all.empty() ? "no port is known" : "present: " + listing(all, 16)},
          {all.size() >= expected
               ? Fix("host", "see the state of each port", {"rdmadoctor devices"})
               : as_root("see whether an adapter has left the PCI bus, or its driver has failed",
                         {"lspci | grep -iE 'infiniband|ethernet'", "dmesg --level err,warn"})});
}

}  // namespace

const RuleSet port_count_rules({}, nullptr, check_port_count);

}  // namespace rdmadoctor
