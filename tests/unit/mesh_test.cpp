#include <doctest/doctest.h>

#include "report/commands/commands.hpp"
#include "report/formats/formats.hpp"
#include "report/plan/mesh_tests.hpp"
#include "report/plan/rank_profile.hpp"
#include "tests/unit/mesh_cluster.hpp"
#include "tests/unit/scenarios.hpp"

using namespace rdmadoctor;

namespace {

Report report_on(const SimulatedCluster& cluster, Options options = {}) {
  options.command = "mesh";
  return judge({.mesh = cluster.run(options)}, options);
}

SimulatedCluster cluster_that_fails(std::uint32_t size,
                                    const std::function<bool(RankPair)>& fails) {
  return {.size = size, .stage_rail = [=](RankPair pair, std::uint16_t, RailReading& reading) {
            reading.trouble = fails(pair) ? std::optional(no_answer()) : std::nullopt;
          }};
}

Strings hosts_numbered(const std::set<std::uint32_t>& ranks) {
  Strings hosts;
  for (const auto rank : ranks) {
    hosts.push_back(SimulatedCluster::host(rank));
  }
  return hosts;
}

std::optional<PathFault> trouble_on_path(const std::function<bool(const TestSpec&)>& loses,
                                         std::uint64_t arriving_there = 0) {
  const Machine ours = healthy_machine();
  const Machine theirs = other_machine();
  const Options options;
  PairReport report;
  test_mesh_rails(
      TwoEnds(ours, options, theirs), {},
      [&](const TestPlan& plan) {
        TestRecord record = passed_test(plan.spec.kind);
        record.plan = plan;
        if (loses(plan.spec)) {
          record.local = {.failure = Failure{"completion", ETIMEDOUT}};
          record.remote.received = arriving_there;
        }
        return record;
      },
      report);
  const auto& trouble = report.rails.at(0).reading.trouble;
  return trouble ? std::optional(trouble->kind) : std::nullopt;
}

}  // namespace

TEST_CASE("a mesh round has no rank twice and all pairs meet exactly once") {
  for (std::uint32_t participants = 2; participants <= 41; ++participants) {
    for (const bool all_pairs : {false, true}) {
      const auto rounds = scheduled_rounds(participants, {.all_pairs = all_pairs});
      std::set<std::pair<std::uint32_t, std::uint32_t>> met;
      for (std::uint32_t round = 0; round < rounds; ++round) {
        std::set<std::uint32_t> busy;
        for (const auto& [from, to] : scheduled_pairs(participants, round, rounds)) {
          busy.insert({from, to});
          met.insert(std::minmax(from, to));
        }
        CHECK(busy.size() == participants / 2 * 2);
        CHECK(*busy.rbegin() < participants);
      }
      if (all_pairs || participants <= 16) {
        CHECK(met.size() == participants * (participants - 1) / 2);
        CHECK(met.size() == rounds * (participants / 2));
      } else {
        CHECK(rounds == 4);
      }
    }
  }
}

TEST_CASE("bad hosts are blamed and no others wherever they are") {
  Dice dice;
  for (int trial = 0; trial < 60; ++trial) {
    const auto size = static_cast<std::uint32_t>(3 + dice.below(trial % 2 == 0 ? 10 : 50));
    std::map<std::uint32_t, std::uint64_t> faults;
    for (auto left = 1 + dice.below(size / 3); left > 0; --left) {
      faults[static_cast<std::uint32_t>(dice.below(size))] = dice.below(4);
    }
    const auto has = [&](RankPair pair, std::uint64_t fault) {
      return std::ranges::any_of(
          faults, [&](const auto& it) { return it.second == fault && touches(pair, it.first); });
    };
    const Report report = report_on(
        {.size = size,
         .stage_rail =
             [&](RankPair pair, std::uint16_t, RailReading& reading) {
               reading.trouble = has(pair, 0) ? std::optional(no_answer()) : std::nullopt;
               reading.gbit_out /= has(pair, 1) ? 2 : 1;
             },
         .stage_pair =
             [&](RankPair pair, PairReport& it) {
               it = has(pair, 2) ? PairReport{no_answer(PathFault::control)} : it;
             },
         .dies_in_round = [&](std::uint32_t rank, std::uint32_t) { return has({rank, rank}, 3); }});
    std::set<std::uint32_t> planted;
    for (const auto& [rank, fault] : faults) {
      planted.insert(rank);
    }
    CAPTURE(trial);
    CHECK(join(report.mesh->bad_hosts, " ") == join(hosts_numbered(planted), " "));
    CHECK(report.mesh->bad_pairs.empty());
    CHECK(report.mesh->partitions.empty());
  }
}

TEST_CASE("two that have met only each other get a third") {
  const Blame blame = assign_blame(4, {{0, 1, false}, {2, 3, true}}, ConfirmationRule::failure);
  CHECK(blame.faulty_members.empty());
  REQUIRE(blame.wanted_tests.size() == 2);
  CHECK(blame.groups[blame.wanted_tests[0].other] == Members{0, 1});
}

TEST_CASE("a partition is found whole and blames no host") {
  Dice dice;
  for (int trial = 0; trial < 30; ++trial) {
    const auto size = static_cast<std::uint32_t>(5 + dice.below(60));
    std::set<std::uint32_t> apart;
    for (const auto count = 2 + dice.below((size - 3) / 2); apart.size() < count;) {
      apart.insert(static_cast<std::uint32_t>(dice.below(size)));
    }
    const Report report = report_on(cluster_that_fails(
        size, [&](RankPair pair) { return apart.contains(pair.from) != apart.contains(pair.to); }));
    CAPTURE(trial);
    REQUIRE(findings_of(report) == "fail mesh.partition");
    CHECK(report.mesh->partitions.at(0).at(1) == hosts_numbered(apart));
    CHECK(report.mesh->bad_hosts.empty());
  }
}

TEST_CASE("rails that split alike are one partition beside a bad port") {
  const Report report = report_on(
      {.size = 8, .rails = 2, .stage_rail = [](RankPair pair, std::uint16_t rail, RailReading& it) {
         if (pair.from / 4 != pair.to / 4 || (rail == 1 && touches(pair, 0))) {
           it.trouble = no_answer();
         }
       }});
  CHECK(findings_of(report) == "fail mesh.partition, fail mesh.port");
  CHECK(report.mesh->bad_hosts == Strings{"node0"});
}

TEST_CASE("a result that does not recur raises no alarm") {
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  const Report report =
      report_on({.size = 8, .stage_rail = [&](RankPair pair, std::uint16_t, RailReading& reading) {
                   if (seen.insert(std::minmax(pair.from, pair.to)).second) {
                     reading.gbit_out /= touches(pair, 5) ? 3 : 1;
                     reading.trouble =
                         pair.from + pair.to == 1 ? std::optional(no_answer()) : std::nullopt;
                   }
                 }});
  CHECK(findings_of(report).empty());
  CHECK(report.notes == Strings{"1 path failed once, and passed on a retest."});
}

TEST_CASE("flows that collide by chance raise no alarm and a pair that is always slow does") {
  Dice dice;
  const auto slow_when = [](const std::function<bool(RankPair)>& slow) {
    return findings_of(
        report_on({.size = 200, .stage_rail = [&](RankPair pair, std::uint16_t, RailReading& it) {
                     it.gbit_out /= slow(pair) ? 2 : 1;
                   }}));
  };
  CHECK(slow_when([&](RankPair it) { return it.from / 16 != it.to / 16 && dice.below(3) == 0; }) ==
        "info mesh.slow");
  CHECK(slow_when([](RankPair it) { return touches(it, 10) && touches(it, 11); }) ==
        "warn mesh.slow");
}

TEST_CASE("a host that works with only a few is still the one to blame") {
  const Report report = report_on(
      cluster_that_fails(8, [](RankPair it) { return touches(it, 7) && it.from + it.to > 8; }));
  CHECK(findings_of(report) == "fail mesh.host");
  CHECK(report.mesh->bad_hosts == Strings{"node7"});
  CHECK(report.recipes.at(0).commands.at(0) ==
        "scontrol update NodeName=node7 State=DRAIN Reason=rdmadoctor");
}

TEST_CASE("ranks that share their ports are tested once") {
  const Report report = report_on({.size = 12, .stage_rank = [](RankArrival& it) {
                                     const RankArrival first =
                                         SimulatedCluster{}.arrival(it.rank / 4).value();
                                     it.host = first.host;
                                     it.gids = first.gids;
                                     return true;
                                   }});
  CHECK(report.verdict == "RDMA works among 3 hosts.");
  CHECK(report.mesh->pairs.size() == 3);
}

TEST_CASE("rails that differ by design are no drift and no outlier") {
  CHECK(findings_of(
            report_on({.size = 6,
                       .rails = 2,
                       .stage_rank =
                           [](RankArrival& it) {
                             it.profile.ports[1].rate_gbit = 25;
                             it.profile.ports[1].mtu = 1024;
                             return true;
                           },
                       .stage_rail = [](RankPair, std::uint16_t rail,
                                        RailReading& it) { it.gbit_in /= rail == 1 ? 8 : 1; }}))
            .empty());
}

TEST_CASE("a fault of every rank is reported once with its fix and drains nothing") {
  Machine machine = healthy_machine();
  machine.place.slurm_job = true;
  machine.process.memlock_soft = machine.process.memlock_hard = 65536;
  const Options options{.command = "mesh"};
  const SimulatedCluster cluster{.stage_rank = [&](RankArrival& it) {
    it.profile = describe_rank(assess({machine, options})).profile;
    return true;
  }};
  MeshRun run = cluster.run(options);
  run.examples = {{1, machine}};
  const Report report = judge({.mesh = run}, options);
  CHECK(findings_of(report) == "fail memlock.low");
  CHECK(report.mesh->bad_hosts.empty());
  CHECK(mentions(render_text(report, {}), "srun and sbatch pass on the limit"));
}

TEST_CASE("a host's name stays text") {
  SimulatedCluster cluster = cluster_that_fails(4, [](RankPair it) { return touches(it, 1); });
  cluster.stage_rank = [](RankArrival& it) {
    it.host += "; reboot\x1b[2J";
    return true;
  };
  const Report report = report_on(cluster);
  CHECK(report.recipes.empty());
  CHECK(!mentions(render_text(report, {}), "\x1b"));
  CHECK(mentions(report.findings.at(0).fixes.back().commands.at(0), "peer $'node"));
}

TEST_CASE("mesh facts that contradict each other are refused") {
  using Damage = std::function<void(MeshRun&)>;
  for (const auto& damage :
       std::vector<Damage>{[](MeshRun& it) { it.tests[0].to = 4; },
                           [](MeshRun& it) { it.tests[0].to = it.tests[0].from; },
                           [](MeshRun& it) { it.tests[0].rails[0].from = 1; },
                           [](MeshRun& it) { it.ranks[1].profile = 1; },
                           [](MeshRun& it) { it.ranks[1].profile.reset(); },
                           [](MeshRun& it) { it.examples = {{4}}; }}) {
    MeshRun run = SimulatedCluster{}.run({});
    damage(run);
    CHECK_THROWS_AS(judge({.mesh = run}, {.command = "mesh"}), ContradictoryFacts);
  }
}

TEST_CASE("the tests of a rail tell a block and its direction from a small MTU") {
  CHECK(!trouble_on_path([](const TestSpec&) { return false; }));
  CHECK(trouble_on_path([](const TestSpec&) { return true; }) == PathFault::blocked);
  CHECK(trouble_on_path([](const TestSpec&) { return true; }, 1) == PathFault::blocked_in);
  CHECK(trouble_on_path([](const TestSpec& it) { return it.size > 1400; }) == PathFault::mtu);
  CHECK(trouble_on_path([](const TestSpec& it) {
          return it.kind == TestKind::latency || it.direction == Direction::in;
        }) == PathFault::mtu);
  CHECK(trouble_on_path([](const TestSpec& it) { return it.kind == TestKind::bandwidth; }) ==
        PathFault::unknown);
}
