#include "report/rules/path/path_rules.hpp"

namespace rdmadoctor {
namespace {

template <Connect Method>
bool connects_by(const TestSpec& spec) {
  return spec.connect == Method && !spec.empty_first &&
         (spec.kind == TestKind::connect || spec.kind == TestKind::transfer);
}

// The tests of all rails are summed up in a check for each of these steps.
struct TestStep {
  const char* id;
  bool (*has)(const TestSpec&);
};
constexpr TestStep verbs_step("verbs", connects_by<Connect::verbs>);
constexpr TestStep latency_step("ping-pong", [](auto& it) { return it.kind == TestKind::latency; });
constexpr TestStep size_step("sizes",
                             [](auto& it) { return it.kind == TestKind::size || it.empty_first; });
constexpr TestStep bandwidth_step("bandwidth",
                                  [](auto& it) { return it.kind == TestKind::bandwidth; });
constexpr TestStep cm_step("cm", connects_by<Connect::cm>);
constexpr TestStep rsocket_step("rsocket", [](auto& it) { return it.connect == Connect::rsocket; });

std::string why_step_not_run(const TwoEnds& ends, const Rail& rail, const TestStep* step) {
  const TrafficOptions& traffic = ends.local.options.traffic;
  if (traffic.only &&
      step == (traffic.only == TestKind::latency ? &bandwidth_step : &latency_step)) {
    return "--only leaves it out";
  }
  if (step == &verbs_step && (rail.local.fabric == Fabric::iwarp || traffic.connect)) {
    return traffic.connect ? "--connect names another method" : "iWARP connects only by rdma_cm";
  }
  const bool needs_cm = step == &cm_step || step == &rsocket_step ||
                        (step == &size_step && traffic.connect == Connect::rsocket);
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
  return {"control", CheckStatus::ok,
          fmt::format("connected to {} ({}, Linux {}, rdmadoctor {})",
                      options.endpoint.value_or(Endpoint{}).host, place.hostname,
                      place.kernel_release, peer.release)};
}

}  // namespace

std::vector<Check> step_checks(const TwoEnds& ends, const std::vector<Rail>& rails,
                               const PeerRun& peer, const std::vector<TestRecord>& tests) {
  std::vector<Check> checks{control_check(ends.local.options, peer)};
  for (const TestStep* step :
       {&verbs_step, &latency_step, &size_step, &bandwidth_step, &cm_step, &rsocket_step}) {
    const Records run =
        only(pointers_to(tests), [&](auto* it) { return step->has(it->plan.spec); });
    if (const auto passed = only(run, &TestRecord::passed).size(); !run.empty()) {
      checks.emplace_back(step->id, passed == run.size() ? CheckStatus::ok : CheckStatus::fail,
                          fmt::format("{} of {} passed", passed, counted(run.size(), "test")));
    } else {
      const auto why = !peer.machine   ? "there is no control connection"
                       : rails.empty() ? "there is no rail to test"
                       : tests.empty() ? "no test could be started"
                                       : why_step_not_run(ends, rails[0], step);
      checks.push_back(Check::skipped(step->id, why));
    }
  }
  return checks;
}

}  // namespace rdmadoctor
