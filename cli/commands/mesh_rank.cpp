#include "cli/commands/mesh_rank.hpp"

#include "cli/output/output.hpp"
#include "probes/mesh/coordinator.hpp"
#include "probes/peer/client.hpp"
#include "probes/system/worker.hpp"
#include "report/engine/report.hpp"
#include "report/plan/mesh_schedule.hpp"
#include "report/plan/mesh_tests.hpp"
#include "report/plan/offer.hpp"
#include "report/plan/rank_profile.hpp"
#include "report/rules/path/diagnosis.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

// The other ranks run a little longer than rank 0's --timeout, or it would report them as lost.
constexpr auto grace_for_members = Seconds(5);

double join_timeout_in(const Options& options) {
  return options.mesh.value_or(MeshOptions{}).join_timeout_s.value_or(default_join_timeout_s);
}

PairReport test_mesh_partner(const Machine& machine, const Options& options,
                             const ClientSettings& settings) {
  PairReport report;
  try {
    PeerRun partner;
    PeerClient client(settings, machine, partner);
    const TwoEnds ends(machine, options, partner.machine.value());
    client.look_up_routes(routes_to_look_up(ends));
    if (is_behind_nat(partner)) {
      client.try_own_address_of_server();
    }
    test_mesh_rails(
        ends, partner, [&](const TestPlan& plan) { return client.run_test(plan); }, report);
    client.send_bye("");
  } catch (const Refused& refused) {
    report.trouble = {PathFault::unknown, fmt::format("refused: {}", refused.what())};
  } catch (const CallFailed& error) {
    report.trouble = {PathFault::control, error.what()};
  }
  return report;
}

Listener listen_as_rank_0(std::uint16_t port) {
  try {
    return listen_tcp(std::nullopt, port);
  } catch (const CallFailed& error) {
    throw std::runtime_error(
        fmt::format("{}; give every rank another --coordinator-port", error.what()));
  }
}

Descriptor another_descriptor_for(const Channel& channel) {
  Descriptor copy(dup(channel.fd()));
  if (!copy) {
    throw CallFailed("dup", errno);
  }
  return copy;
}

}  // namespace

MemberSettings member_settings(const Invocation& invocation, const RankConfig& config,
                               const Machine& machine, const std::string& secret) {
  const Options& options = invocation.options;
  const std::string release(tool_version());
  RankArrival arrival = describe_rank(assess({machine, options}));
  arrival.rank = config.rank;
  arrival.size = config.size;
  arrival.job = config.job;
  arrival.host = config.host.empty() ? arrival.host : config.host;
  return {.coordinator = config.coordinator,
          .arrival = arrival,
          .machine = arrival.profile.findings.empty()
                         ? std::nullopt
                         : std::optional(shareable_facts(machine, options)),
          .session = {secret, release, [&] { return machine; },
                      [&](const Machine& facts) { return shareable_facts(facts, options); },
                      [&](const Machine& facts, const PortAddress& chosen) {
                        return offered_address(facts, options, chosen);
                      }},
          .join_timeout_s = join_timeout_in(options),
          .deadline = options.timeout_s
                          ? Deadline::after(Milliseconds(invocation.deadline.milliseconds_left()) +
                                            grace_for_members)
                          : Deadline::never(),
          .test_partner = [&, release](const Endpoint& partner, const std::string& key,
                                       Deadline deadline) {
            return test_mesh_partner(machine, options, {partner, key, release, deadline, [] {}});
          }};
}

MeshRun lead_mesh(const Invocation& invocation, const RankConfig& config,
                  const MemberSettings& own) {
  const Options& options = invocation.options;
  MeshRun run{.launcher = config.launcher,
              .port = config.coordinator[0].port,
              .ranks = std::vector<MeshRank>(config.size)};
  for (std::size_t rank = 0; rank < config.hosts.size(); ++rank) {
    run.ranks[rank].host = config.hosts[rank];
  }
  const Listener listener = listen_as_rank_0(run.port);
  Worker tester([&](Channel& line) { run_mesh_member(own, another_descriptor_for(line)); });
  ProgressLine progress;
  coordinate_mesh(
      listener, another_descriptor_for(tester.channel()),
      {.secret = own.session.secret,
       .release = own.session.release,
       .job = config.job,
       .join_timeout_s = own.join_timeout_s,
       .rail_timeout_s = longest_rail_tests_s(options.traffic),
       .deadline = invocation.deadline,
       .next_round = [&](const MeshRun& so_far) { return next_mesh_round(so_far, options); },
       .show_progress = [&](const std::string& text) { progress.show(text); }},
      run);
  return run;
}

}  // namespace rdmadoctor
