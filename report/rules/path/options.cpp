#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report/advice/advice.hpp"
#include "report/engine/test_result.hpp"
#include "report/engine/words.hpp"
#include "report/rules/kinds.hpp"
#include "report/rules/path/addresses.hpp"
#include "report/rules/path/path_rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::option_too_large(
    "option.too-large", Layer::path,
    "one of our own options asks for more than a port or a path can do",
    "--mtu is above the MTU of a port, so nothing was tested there. Or a test timed out with the "
    "--size, --qps or --depth that was given, and passed without them; that is a warning.",
    "Use a smaller value, or leave the option out.");

namespace {

Fault mtu_too_large(std::uint32_t asked, const std::string& whose, int mtu, Strings subjects) {
  return Fault(
      &kinds::option_too_large, Impact::failure, std::move(subjects),
      fmt::format("--mtu {} exceeds the MTU of {}, which is {}", asked, whose, mtu),
      {"a port sends and accepts no packet above its own MTU, so nothing was tested there"},
      {{"shell", fmt::format("leave --mtu out, or give --mtu {}", mtu)}});
}

void examine_mtu_option(const Assessment& host, Results& out) {
  const auto asked = host.options.traffic.mtu;
  const auto ports = host.ports_where([&](const PortView& it) {
    return asked && it.port.mtu && std::cmp_less(*it.port.mtu, *asked) && host.usable(it);
  });
  if (asked && !ports.empty()) {
    Fault fault =
        mtu_too_large(*asked, ports[0]->subject, ports[0]->port.mtu.value(), subjects_of(ports));
    const bool others_have_it = ports.size() < host.usable_ports().size() && !host.names_devices();
    fault.impact = others_have_it ? Impact::note : Impact::failure;
    out.add(std::move(fault));
  }
}

}  // namespace

std::optional<Fault> mtu_option_fault(const TwoEnds& ends, const Rail& rail) {
  const TrafficOptions& traffic = ends.local.options.traffic;
  if (!allows_mtu(rail.local, traffic) || allows_mtu(rail.remote, traffic)) {
    return std::nullopt;
  }
  return mtu_too_large(traffic.mtu.value(), "the peer's " + rail.remote.subject(), rail.remote.mtu,
                       {rail.local.subject()});
}

Fault overloaded(const RailResults& results, const TestRecord& record) {
  const TrafficOptions& traffic = results.ends.local.options.traffic;
  Strings given;
  for (const auto& [name, value] :
       {std::pair("--size", traffic.size), std::pair("--qps", traffic.qps),
        std::pair("--depth", traffic.depth)}) {
    if (value) {
      given.push_back(fmt::format("{} {}", name, *value));
    }
  }
  // A software device shares the CPUs, so under enough load its own timers run out.
  const bool software = results.rail.local.software || results.rail.remote.software;
  return results.fault(
      kinds::option_too_large, software ? Impact::note : Impact::warning,
      fmt::format("a test timed out with {}, and passed with the default load",
                  given.empty() ? counted(record.plan.spec.qps, "queue pair") : listing(given)),
      {describe_failed_test(record)},
      {{"shell",
        "use smaller values, such as --qps 1; if the path should carry this load, look for drops, "
        "or for a dead member of a bond"}});
}

const RuleSet option_rules({&kinds::option_too_large}, nullptr, examine_mtu_option);

}  // namespace rdmadoctor
