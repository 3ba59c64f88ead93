#include "report/rules/path/path_rules.hpp"

namespace rdmadoctor {
namespace {

// The tests of every rail are summed up in a check for each of these steps.
enum class TestStep { verbs, ping_pong, sizes, bandwidth, cm, rsocket };
constexpr std::array<std::pair<TestStep, const char*>, 6> test_steps{
    {{TestStep::verbs, "verbs"},
     {TestStep::ping_pong, "ping-pong"},
     {TestStep::sizes, "sizes"},
     {TestStep::bandwidth, "bandwidth"},
     {TestStep::cm, "cm"},
     {TestStep::rsocket, "rsocket"}}};

// A measurement over rsockets is in two steps.
bool is_in_step(const TestSpec& spec, TestStep step) {
  const bool only_connects = spec.kind == TestKind::connect || spec.kind == TestKind::transfer;
  switch (step) {
    case TestStep::verbs:
      return only_connects && spec.connect == Connect::verbs;
    case TestStep::ping_pong:
      return spec.kind == TestKind::latency;
    case TestStep::sizes:
      return spec.kind == TestKind::size;
    case TestStep::bandwidth:
      return spec.kind == TestKind::bandwidth;
    case TestStep::cm:
      return only_connects && spec.connect == Connect::cm;
    case TestStep::rsocket:
      return spec.connect == Connect::rsocket;
  }
  return false;
}

std::string why_step_not_run(const TwoEnds& ends, const Rail& rail, TestStep step) {
  const TrafficOptions& traffic = ends.local.options.traffic;
  if (traffic.only &&
      step == (traffic.only == TestKind::latency ? TestStep::bandwidth : TestStep::ping_pong)) {
    return "--only leaves it out";
  }
  if (step == TestStep::verbs && (rail.local.fabric == Fabric::iwarp || traffic.connect)) {
    return traffic.connect ? "--connect names another method" : "iWARP connects only by rdma_cm";
  }
  const bool needs_cm = step == TestStep::cm || step == TestStep::rsocket ||
                        (step == TestStep::sizes && traffic.connect == Connect::rsocket);
  const auto reason = needs_cm ? reason_to_skip_cm(ends, rail) : "";
  return reason.empty() ? "an earlier step failed" : reason;
}

Check control_check(const Options& options, const PeerRun& peer) {
  if (peer.failure || peer.refusal) {
    return {"control", CheckStatus::fail,
            peer.refusal ? peer.refusal->text : describe(*peer.failure)};
  }
  if (!peer.machine) {
    return Check::skipped("control", "the time ran out");
  }
  const HostInfo& place = peer.machine->place;
  return {
      "control", CheckStatus::ok,
      fmt::format("{} is {}, Linux {}, rdmadoctor {}", options.endpoint.value_or(Endpoint{}).host,
                  place.hostname, place.kernel_release, peer.release)};
}

}  // namespace

std::vector<Check> step_checks(const TwoEnds& ends, const std::vector<Rail>& rails,
                               const PeerRun& peer, const std::vector<TestRecord>& tests) {
  std::vector<Check> checks{control_check(ends.local.options, peer)};
  for (const auto& [step, id] : test_steps) {
    std::size_t run = 0;
    std::size_t passed = 0;
    for (const auto& record : tests) {
      run += is_in_step(record.plan.spec, step) ? 1 : 0;
      passed += is_in_step(record.plan.spec, step) && record.passed() ? 1 : 0;
    }
    if (run > 0) {
      checks.push_back({id, passed == run ? CheckStatus::ok : CheckStatus::fail,
                        fmt::format("{} of {} passed", passed, counted(run, "test"))});
    } else {
      checks.push_back(Check::skipped(id, !peer.machine ? "there is no control connection"
                                          : rails.empty()
                                              ? "there is no rail to test"
                                              : why_step_not_run(ends, rails[0], step)));
    }
  }
  return checks;
}

}  // namespace rdmadoctor
