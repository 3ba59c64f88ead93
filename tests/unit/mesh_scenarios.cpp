#include "tests/unit/mesh_cluster.hpp"
#include "tests/unit/scenarios.hpp"

namespace rdmadoctor {
namespace {

Scenario in_cluster(Case expected, const SimulatedCluster& cluster, const Options& asked = {}) {
  return {expected, [=](Facts& facts, Options& options) {
            options = asked;
            options.command = "mesh";
            facts.mesh = cluster.run(options);
          }};
}

Scenario with_rails_that_fail(Case expected,
                              const std::function<bool(RankPair, std::uint16_t)>& fails,
                              PathFault kind = PathFault::blocked) {
  return in_cluster(
      expected,
      {.rails = 2, .stage_rail = [=](RankPair pair, std::uint16_t rail, RailReading& reading) {
         if (fails(pair, rail)) {
           reading.trouble = no_answer(kind);
         }
       }});
}

Scenario with_figures_of_node2(Case expected, double gbit, double latency_us,
                               const Options& asked = {}) {
  return in_cluster(expected,
                    {.stage_rail =
                         [=](RankPair pair, std::uint16_t, RailReading& reading) {
                           if (touches(pair, 2)) {
                             reading = {.gbit_out = 190, .gbit_in = gbit, .latency_us = latency_us};
                           }
                         }},
                    asked);
}

Scenario with_node2(Case expected, const std::function<void(RankProfile&)>& stage) {
  return in_cluster(expected, {.rails = 2, .stage_rank = [=](RankArrival& it) {
                                 if (it.rank == 2) {
                                   stage(it.profile);
                                 }
                                 return true;
                               }});
}

Scenario with_pairs_of_node2(Case expected, const std::function<void(PairReport&)>& stage) {
  return in_cluster(expected, {.rails = 2, .stage_pair = [=](RankPair pair, PairReport& report) {
                                 if (touches(pair, 2)) {
                                   stage(report);
                                 }
                               }});
}

}  // namespace

std::vector<Scenario> mesh_scenarios() {
  return {
      in_cluster({"mesh-healthy", ""}, {}),
      in_cluster({"mesh-of-forty", ""}, {.size = 40}),
      in_cluster({"mesh-rank-absent", "fail mesh.absent"},
                 {.stage_rank = [](RankArrival& it) { return it.rank != 3; }}),
      in_cluster({"mesh-rank-dies", "fail mesh.lost"},
                 {.dies_in_round = [](auto rank, auto round) { return rank == 1 && round == 2; }}),
      with_rails_that_fail({"mesh-host-blocked", "fail mesh.host"},
                           [](RankPair pair, auto) { return touches(pair, 2); }),
      with_rails_that_fail(
          {"mesh-port-with-small-mtu", "fail mesh.port"},
          [](RankPair pair, auto rail) { return touches(pair, 2) && rail == 1; }, PathFault::mtu),
      with_rails_that_fail(
          {"mesh-pair-blocked", "fail mesh.pair"},
          [](RankPair pair, auto) { return touches(pair, 2) && touches(pair, 0); }),
      in_cluster({"mesh-roce-v1-blocked", "fail mesh.host"},
                 {.stage_rank =
                      [](RankArrival& it) {
                        it.profile.ports[0].gid_type = "RoCE v1 IPv4";
                        return true;
                      },
                  .stage_rail =
                      [](RankPair pair, std::uint16_t, RailReading& reading) {
                        reading.trouble =
                            touches(pair, 2) ? std::optional(no_answer()) : std::nullopt;
                      }}),
      with_rails_that_fail({"mesh-two-groups", "fail mesh.partition"},
                           [](RankPair pair, auto) { return pair.from / 2 != pair.to / 2; }),
      with_rails_that_fail({"mesh-rail-blocked", "fail mesh.fabric"},
                           [](RankPair, auto rail) { return rail == 0; }),
      with_pairs_of_node2({"mesh-host-without-tcp", "fail mesh.host"},
                          [](PairReport& it) { it = {no_answer(PathFault::control)}; }),
      with_pairs_of_node2({"mesh-port-unpaired", "fail mesh.port"},
                          [](PairReport& it) { it.rails.pop_back(); }),
      with_figures_of_node2({"mesh-figures-within-bounds", ""}, 160, 4),
      with_figures_of_node2({"mesh-host-slow", "warn mesh.slow"}, 100, 20),
      with_figures_of_node2({"mesh-host-high-latency", "warn mesh.latency"}, 190, 20),
      with_figures_of_node2({"mesh-host-below-expected", "fail path.slow"}, 100, 2,
                            {.min_bandwidth_gbit = 150}),
      with_node2({"mesh-mtu-differs", "warn path.mtu-mismatch"},
                 [](RankProfile& it) { it.ports[1].mtu = 1024; }),
      with_node2({"mesh-firmware-differs", "warn mesh.drift"},
                 [](RankProfile& it) { it.ports[0].firmware = "20.31.1014"; }),
      with_node2({"mesh-rate-differs", "warn mesh.drift"},
                 [](RankProfile& it) { it.ports[0].rate_gbit = 100; }),
      with_node2({"mesh-gid-type-differs", "warn mesh.drift"},
                 [](RankProfile& it) { it.ports[0].gid_type = "RoCE v2 link-local"; }),
      with_node2({"mesh-rdma-core-differs", "warn mesh.drift"},
                 [](RankProfile& it) { it.rdma_core = 39; }),
      with_node2({"mesh-port-count-differs", "warn mesh.drift"},
                 [](RankProfile& it) { it.ports.pop_back(); }),
      with_node2({"mesh-host-with-down-port", "warn link.down"},
                 [](RankProfile& it) {
                   it.ports.pop_back();
                   it.findings = {{"link.down", "warn", {"mlx5_1/1"}, "mlx5_1/1 is down"}};
                 }),
  };
}

}  // namespace rdmadoctor
