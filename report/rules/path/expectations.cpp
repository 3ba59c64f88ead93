#include <map>

#include "report/engine/test_result.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::path_slow(
    "path.slow", Layer::path, "bandwidth or latency misses the expectation",
    "The best figure measured is short of --min-bandwidth or over --max-latency, or could not be "
    "measured.",
    "Check the link rate, the PCIe link, the MTU and the load on both ends.");

namespace {

struct BestFigures {
  std::optional<double> gbit_per_s;
  std::optional<double> latency_us;
};

Strings missed_expectations(const std::string& name, const BestFigures& best,
                            const Options& options) {
  Strings missed;
  if (const auto least = options.min_bandwidth_gbit; best.gbit_per_s < least) {
    missed.push_back(best.gbit_per_s ? fmt::format("{} reached {} where {:g} Gb/s was expected",
                                                   name, gbit_text(*best.gbit_per_s), *least)
                                     : "bandwidth could not be measured on " + name);
  }
  if (const auto most = options.max_latency_us;
      most && (!best.latency_us || best.latency_us > most)) {
    missed.push_back(best.latency_us
                         ? fmt::format("{} has a median latency of {} where {:g} us was expected",
                                       name, microseconds_text(*best.latency_us), *most)
                         : "latency could not be measured on " + name);
  }
  return missed;
}

}  // namespace

void examine_expectations(const MachineView& host, const std::vector<TestRecord>& tests,
                          Results& out) {
  // By both ports, because two rails can share the local one.
  std::map<std::pair<std::string, std::string>, BestFigures> rails;
  for (const auto& record : tests) {
    const TestResult result = summarise(record, host.machine);
    BestFigures& best = rails[{result.subject, result.remote}];
    best.gbit_per_s = std::max(best.gbit_per_s, result.gbit_per_s);
    if (const auto& latency = result.latency_us) {
      best.latency_us = std::min(latency->p50, best.latency_us.value_or(latency->p50));
    }
  }
  Strings subjects;
  Strings missed = tests.empty() ? missed_expectations("any port", {}, host.options) : Strings();
  for (const auto& [ports, best] : rails) {
    const auto& [local, remote] = ports;
    const auto name = local == remote ? local : fmt::format("{} to the peer's {}", local, remote);
    for (const auto& line : missed_expectations(name, best, host.options)) {
      missed.push_back(line);
      add_once(subjects, local);
    }
  }
  if (missed.empty()) {
    return;
  }
  Strings evidence = first_few({missed.begin() + 1, missed.end()});
  evidence.emplace_back(
      "--min-bandwidth and --max-latency apply to the best test of each port or rail");
  const bool efa =
      std::ranges::any_of(tests, [](auto& it) { return it.plan.local.fabric == Fabric::efa; });
  const Fix fix =
      efa ? Fix("shell",
                "EFA is measured with UD, which is far slower than SRD: expect what a good machine "
                "reaches in this test")
      : !host.devices.empty() && host.has_only_software_devices()
          ? Fix("host",
                "a software device is limited by the CPU: give it idle cores and a larger MTU, or "
                "expect less")
          : Fix("host", "check the link's rate and errors, the PCIe link and other load",
                {"rdmadoctor link"});
  out.add(kinds::path_slow, Impact::failure, subjects, missed[0], evidence, {fix});
}

const RuleSet expectation_rules({&kinds::path_slow});

}  // namespace rdmadoctor
