#pragma once

#include "probes/facts/mesh.hpp"

namespace rdmadoctor {

// What passes between the ranks and rank 0, and between rank 0 and its planner.

constexpr std::size_t most_mesh_ports = 64;
constexpr std::size_t longest_failure_text = 200;

struct RankArrival {
  std::uint32_t rank = 0;
  std::uint32_t size = 0;
  std::string job;
  std::string host;
  std::uint16_t port = 0;  // where it serves the other ranks
  std::vector<Ip> gids;    // by which two ranks are seen to have the same ports
  RankProfile profile;
  RDMADOCTOR_FIELDS(rank, size, job, host, port, gids, profile)
};

struct PairOrder {
  std::optional<Ip> address;  // absent: that of rank 0
  int scope = 0;
  std::uint16_t port = 0;
  double seconds = 0;
  RDMADOCTOR_FIELDS(address, scope, port, seconds)
};

// Its reading's ports are set by rank 0, from these names.
struct NamedReading {
  std::string local;
  std::string remote;
  RailReading reading;
  RDMADOCTOR_FIELDS(local, remote, reading)
};

struct PairReport {
  std::optional<PairFailure> trouble;
  std::vector<NamedReading> rails;
  RDMADOCTOR_FIELDS(trouble, rails)
};

struct RankPair {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
};

// No rank is in two of its pairs.
struct MeshRound {
  std::vector<RankPair> pairs;
  bool retest = false;
};

}  // namespace rdmadoctor
