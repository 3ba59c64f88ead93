#include "report/engine/words.hpp"
#include "report/plan/peer_tests.hpp"
#include "report/rules/path/two_ends.hpp"

namespace rdmadoctor {
namespace {

constexpr std::array rung_names{"verbs", "ping-pong", "sizes", "bandwidth", "cm", "rsocket"};

bool is_on_rung(const TestSpec& spec, std::string_view rung) {
  const bool measured = spec.kind >= TestKind::size;
  if (rung == "rsocket") {
    return spec.connect == Connect::rsocket;
  }
  if (rung == "verbs" || rung == "cm") {
    return !measured && rung == name_of(spec.connect);
  }
  return measured && rung == (spec.kind == TestKind::latency ? "ping-pong"
                              : spec.kind == TestKind::size  ? "sizes"
                                                             : "bandwidth");
}

std::string why_not_reached(const TwoEnds& ends, std::string_view rung) {
  if (!ends.peer.machine) {
    return "there is no control channel";
  }
  if (ends.rails.empty()) {
    return "there is no rail to test";
  }
  const auto& only = ends.local.options.traffic.only;
  if (only && rung == (only == TestKind::latency ? "bandwidth" : "ping-pong")) {
    return "--only leaves it out";
  }
  const auto& asked = ends.local.options.traffic.connect;
  if (rung == "verbs" && (ends.rails[0].local.fabric == Fabric::iwarp || asked)) {
    return asked ? "--connect names another way" : "iWARP connects only by rdma_cm";
  }
  const auto reason =
      rung == "cm" || rung == "rsocket" || (rung == "sizes" && asked == Connect::rsocket)
          ? reason_to_skip_cm(ends.local, ends.remote, ends.rails[0])
          : "";
  return reason.empty() ? "an earlier step failed" : reason;
}

Check control_check(const TwoEnds& ends) {
  const PeerRun& peer = ends.peer;
  if (peer.failure || peer.refusal) {
    return {"control", CheckStatus::fail,
            peer.refusal ? peer.refusal->text : describe(*peer.failure)};
  }
  if (!peer.machine) {
    return {"control", CheckStatus::skip, "", "the time ran out"};
  }
  const HostInfo& place = peer.machine->place;
  return {"control", CheckStatus::ok,
          fmt::format("{} is {}, Linux {}, rdmadoctor {}", ends.peer_name(), place.hostname,
                      place.kernel_release, peer.release)};
}

}  // namespace

std::vector<Check> rung_checks(const TwoEnds& ends) {
  std::vector<Check> checks{control_check(ends)};
  for (const std::string rung : rung_names) {
    std::size_t run = 0;
    std::size_t passed = 0;
    for (const auto& record : ends.tests) {
      run += is_on_rung(record.plan.spec, rung) ? 1 : 0;
      passed += is_on_rung(record.plan.spec, rung) && record.passed() ? 1 : 0;
    }
    checks.push_back(run == 0
                         ? Check{rung, CheckStatus::skip, "", why_not_reached(ends, rung)}
                         : Check{rung, passed == run ? CheckStatus::ok : CheckStatus::fail,
                                 fmt::format("{} of {} passed", passed, counted(run, "test"))});
  }
  return checks;
}

}  // namespace rdmadoctor
