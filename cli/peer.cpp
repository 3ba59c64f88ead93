#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "probes/host/routes.hpp"
#include "probes/peer/client.hpp"
#include "probes/survey.hpp"
#include "probes/system/jobs.hpp"
#include "report/judge.hpp"
#include "report/plan/ladder.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

std::vector<Route> look_up(std::vector<Route> routes, Deadline deadline) {
  if (routes.empty()) {
    return {};
  }
  return run_job({}, deadline,
                 [&] {
                   for (auto& route : routes) {
                     route =
                         look_up_route_from(route.source.value(), route.ifindex, route.destination);
                   }
                   return routes;
                 })
      .value_or(std::vector<Route>());
}

void test_rails(PeerClient& client, Facts& facts, const Invocation& invocation,
                ProgressLine& progress) {
  PeerRun& peer = facts.peer.value();
  const Options peer_options{.command = Command::peer};
  Examination local(facts.machine, invocation.options);
  Examination remote(peer.machine.value(), peer_options);
  examine_machine(local);
  examine_machine(remote);
  peer.routes = look_up(routes_to_look_up(local, remote), invocation.deadline);
  for (const Rail& rail : find_rails(local, remote, peer)) {
    climb_ladder(local, remote, rail, [&](const TestPlan& plan) {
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
