#include "report/commands/mesh.hpp"

#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "cli/parsing/values.hpp"
#include "probes/mesh/coordinator.hpp"
#include "probes/mesh/member.hpp"
#include "probes/peer/client.hpp"
#include "probes/survey.hpp"
#include "probes/system/wait.hpp"
#include "report/plan/mesh_schedule.hpp"
#include "report/plan/mesh_tests.hpp"
#include "report/plan/offer.hpp"
#include "report/plan/rank_profile.hpp"

namespace rdmadoctor {
namespace {

// Short of the default time to join, so that a rank whose driver hangs still arrives and says so.
constexpr auto time_for_own_survey = Seconds(40);
// The other ranks outlast rank 0's --timeout, or it would take them for lost.
constexpr auto grace_for_members = Seconds(5);

std::string launcher_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void check_mesh_options(const Options& options) {
  if (options.mesh && options.mesh->all_pairs && options.mesh->rounds) {
    throw BadValue("--all-pairs sets the number of rounds: leave out --rounds");
  }
  if (options.traffic.size > limits::message_size ||
      options.traffic.duration_s > limits::duration_ms / 1000.0) {
    throw BadValue(fmt::format("mesh allows a --size of {}M and a --duration of {} at most",
                               limits::message_size >> 20U, limits::duration_ms / 1000));
  }
}

double join_timeout_in(const Options& options) {
  return options.mesh.value_or(MeshOptions{}).join_timeout_s.value_or(default_join_timeout_s);
}

PairReport test_mesh_partner(const Machine& machine, const Options& options,
                             const ClientSettings& settings) {
  PairReport report;
  try {
    PeerRun partner;
    PeerClient client(settings, machine, partner);
    const UntestedEnds ends(machine, options, partner.machine.value());
    client.look_up_routes(routes_to_look_up(ends.local, ends.remote));
    test_mesh_rails(
        ends, partner, [&](const TestPlan& plan) { return client.run_test(plan); }, report);
    client.say_goodbye("");
  } catch (const Refused& refused) {
    report.trouble = {PathFault::unknown, fmt::format("refused: {}", refused.what())};
  } catch (const CallFailed& error) {
    report.trouble = {PathFault::control, error.what()};
  }
  return report;
}

MemberSettings member_settings(const Invocation& invocation, const RankConfig& place,
                               const Machine& machine, const std::string& secret) {
  const Options& options = invocation.options;
  const std::string release(tool_version());
  RankArrival arrival = describe_rank(machine, options);
  arrival.rank = place.rank;
  arrival.size = place.size;
  arrival.job = place.job;
  arrival.host = place.host.empty() ? arrival.host : place.host;
  return {.coordinator = place.coordinator,
          .arrival = arrival,
          .machine = arrival.profile.findings.empty()
                         ? std::nullopt
                         : std::optional(shareable_facts(machine, options)),
          .session = {secret, release, [&] { return machine; },
                      [&](Machine facts) { return shareable_facts(std::move(facts), options); },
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

MeshRun lead_mesh(const Invocation& invocation, const RankConfig& place,
                  const MemberSettings& own) {
  const Options& options = invocation.options;
  MeshRun run{.launcher = place.launcher,
              .port = place.coordinator[0].port,
              .ranks = std::vector<MeshRank>(place.size)};
  for (std::size_t rank = 0; rank < place.hosts.size(); ++rank) {
    run.ranks[rank].host = place.hosts[rank];
  }
  const Listener listener = listen_as_rank_0(run.port);
  Worker tester([&](Channel& line) { take_part_in_mesh(own, another_descriptor_for(line)); });
  ProgressLine progress;
  coordinate_mesh(
      listener, another_descriptor_for(tester.channel()),
      {.secret = own.session.secret,
       .release = own.session.release,
       .job = place.job,
       .join_timeout_s = own.join_timeout_s,
       .seconds_for_a_rail = longest_rail_tests_s(options.traffic),
       .deadline = invocation.deadline,
       .next_round = [&](const MeshRun& so_far) { return next_mesh_round(so_far, options); },
       .show_progress = [&](const std::string& text) { progress.show(text); }},
      run);
  return run;
}

// A rank that is dismissed exits 0: launchers end the whole job at the first failure, which would
// cut rank 0's report short.
Report follow_rank_0(const Options& options, const MemberSettings& settings) {
  Report report{.options = options, .silent = true};
  try {
    take_part_in_mesh(settings);
  } catch (const std::exception& error) {
    report.error = {ErrorCode::system,
                    fmt::format("rank {}: {}", settings.arrival.rank, error.what())};
  }
  return report;
}

}  // namespace

Report run_mesh(const Invocation& invocation) {
  const Options& options = invocation.options;
  check_mesh_options(options);
  const RankConfig place = read_rank_config(invocation.launch, launcher_variable);
  const std::string secret = read_secret(invocation);
  Facts facts{.machine =
                  survey_machine(options, {}, invocation.deadline.within(time_for_own_survey))};
  const MemberSettings own = member_settings(invocation, place, facts.machine, secret);
  if (place.rank != 0) {
    return follow_rank_0(options, own);
  }
  facts.mesh = lead_mesh(invocation, place, own);
  return judge_mesh(std::move(facts), options);
}

}  // namespace rdmadoctor
