#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "probes/peer/client.hpp"
#include "probes/survey.hpp"
#include "report/commands/judge.hpp"
#include "report/plan/peer_tests.hpp"

namespace rdmadoctor {
namespace {

void test_rails(PeerClient& client, Facts& facts, const Invocation& invocation,
                ProgressLine& progress) {
  PeerRun& peer = facts.peer.value();
  const UntestedEnds ends(facts.machine, invocation.options, peer.machine.value());
  client.look_up_routes(routes_to_look_up(ends.local, ends.remote));
  for (const Rail& rail : find_rails(ends.local, ends.remote, peer)) {
    run_rail_tests(ends.local, ends.remote, rail, [&](const TestPlan& plan) {
      peer.during = test_name(plan.spec);
      progress.show(fmt::format("{}: {}", plan.local.subject(), peer.during));
      return facts.tests.emplace_back(client.run_test(plan));
    });
  }
  peer.during.clear();
  peer.stage = ControlStage::done;
}

}  // namespace

Report run_peer(const Invocation& invocation) {
  const Options& options = invocation.options;
  ProgressLine progress;
  const ClientSettings settings{
      options.endpoint.value(), read_secret(invocation), std::string(tool_version()),
      invocation.deadline,
      [&] { progress.say_once("the server is busy with another client; waiting for our turn"); }};
  Facts facts{.machine = survey_machine(options, {}, invocation.deadline)};
  PeerRun& peer = facts.peer.emplace();
  std::optional<PeerClient> client;
  try {
    progress.show("connecting to " + settings.endpoint.text());
    test_rails(client.emplace(settings, facts.machine, peer), facts, invocation, progress);
  } catch (const Refused& refused) {
    peer.refusal = refused.refusal();
  } catch (const CallFailed& error) {
    if (invocation.deadline.passed() && !peer.release.empty()) {
      facts.machine.incidents.push_back(
          {IncidentKind::out_of_time, "",
           peer.during.empty() ? "the greeting" : "the " + peer.during, "not finished"});
    } else {
      peer.failure = error.failure();
    }
  }
  Report report = judge(facts, options);
  if (client && !peer.failure) {
    client->say_goodbye(report.lead() != nullptr ? report.lead()->id + ", " + report.lead()->summary
                                                 : "RDMA works");
  }
  return report;
}

}  // namespace rdmadoctor
