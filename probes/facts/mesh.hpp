#pragma once

#include "probes/facts/drivers.hpp"
#include "probes/facts/machine.hpp"

namespace rdmadoctor {

constexpr double default_join_timeout_s = 60;

struct MeshOptions {
  std::optional<std::uint32_t> rounds;
  bool all_pairs = false;
  std::optional<double> join_timeout_s;
  RDMADOCTOR_FIELDS(rounds, all_pairs, join_timeout_s)
};

RDMADOCTOR_ENUM(Launcher, unknown, slurm, open_mpi, torchrun, kubernetes);

// A usable port, as far as it is compared with those of other hosts.
struct MeshPort {
  std::string subject;
  Fabric fabric = Fabric::unknown;
  bool software = false;
  Term model;
  Term firmware;
  Term gid_type;
  std::optional<double> rate_gbit;
  int mtu = 0;
  std::string netdev;
  int netdev_mtu = 0;
  RDMADOCTOR_FIELDS(subject, fabric, software, model, firmware, gid_type, rate_gbit, mtu, netdev,
                    netdev_mtu)
};

// What a rank found on its own machine. It has no fixes: a command must never be another
// machine's word.
struct OwnFinding {
  Term id;
  Term severity;
  std::vector<std::string> subjects;
  std::string summary;
  RDMADOCTOR_FIELDS(id, severity, subjects, summary)
};

// Ranks that are alike share one, which keeps a large cluster's facts small.
struct RankProfile {
  std::vector<MeshPort> ports;
  std::optional<int> rdma_core;
  Term cloud;
  std::vector<OwnFinding> findings;
  RDMADOCTOR_FIELDS(ports, rdma_core, cloud, findings)
};

RDMADOCTOR_ENUM(Presence, unknown, absent, present, died, hung);

struct MeshRank {
  HostName host;  // of an absent rank, only if the launcher says
  Presence presence = Presence::absent;
  std::optional<std::uint32_t> profile;
  bool spare = false;  // a lower rank has the same ports, and tests them
  std::string loss;    // when and how it died or hung
  RDMADOCTOR_FIELDS(host, presence, profile, spare, loss)
};

// The facts of one of the ranks that have a finding, from which its evidence and fixes are made.
struct RankExample {
  std::uint32_t rank = 0;
  Machine machine;
  RDMADOCTOR_FIELDS(rank, machine)
};

// `out` is from the rank that asked for the test.
RDMADOCTOR_ENUM(PathFault, unknown, control, no_path, blocked, blocked_out, blocked_in, mtu,
                corrupt);

struct PairFailure {
  PathFault kind = PathFault::unknown;
  std::string text;
  RDMADOCTOR_FIELDS(kind, text)
};

// The ports are indices into the two ranks' profiles. Without trouble, it has all three figures.
struct RailReading {
  std::uint16_t from = 0;
  std::uint16_t to = 0;
  double gbit_out = 0;
  double gbit_in = 0;
  double latency_us = 0;
  std::optional<PairFailure> trouble;
  RDMADOCTOR_FIELDS(from, to, gbit_out, gbit_in, latency_us, trouble)

  [[nodiscard]] double gbit() const { return std::min(gbit_out, gbit_in); }
};

struct PairTest {
  std::uint32_t round = 0;  // from 1
  bool retest = false;
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::optional<PairFailure> trouble;  // of the two ranks, rather than of a rail
  std::vector<RailReading> rails;
  RDMADOCTOR_FIELDS(round, retest, from, to, trouble, rails)
};

// All that rank 0 learned.
struct MeshRun {
  Launcher launcher = Launcher::unknown;
  std::uint16_t port = 0;
  std::vector<MeshRank> ranks;
  std::vector<RankProfile> profiles;
  std::vector<RankExample> examples;
  std::vector<std::string> refusals;  // why the first few callers were turned away
  std::uint32_t rounds = 0;           // retests included
  std::vector<PairTest> tests;
  bool out_of_time = false;
  RDMADOCTOR_FIELDS(launcher, port, ranks, profiles, examples, refusals, rounds, tests, out_of_time)
};

}  // namespace rdmadoctor
