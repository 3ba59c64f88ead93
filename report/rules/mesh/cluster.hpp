#pragma once

#include <numeric>
#include <tuple>

#include "probes/base/text.hpp"
#include "probes/facts/mesh.hpp"
#include "probes/facts/mesh_exchange.hpp"
#include "report/rules/mesh/blame.hpp"

namespace rdmadoctor {

// The median figures of the comparable rails in this cluster.
struct UsualFigures {
  double gbit = 0;
  double latency_us = 0;
  bool software = false;

  // The thresholds for outliers, which docs/mesh.md states.
  [[nodiscard]] double least_gbit() const { return gbit * (software ? 1 / 3.0 : 0.8); }
  [[nodiscard]] double most_latency_us() const { return latency_us * (software ? 8 : 2.5); }
};

// The facts of a run, checked for consistency, with a number for every port of every rank.
class Cluster {
 public:
  // Throws ContradictoryFacts for facts that contradict each other.
  explicit Cluster(const MeshRun& checked);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(run.ranks.size()); }
  [[nodiscard]] std::vector<std::uint32_t> ranks_where(auto wanted) const {
    std::vector<std::uint32_t> ranks(size());
    std::iota(ranks.begin(), ranks.end(), 0U);
    return only(std::move(ranks), wanted);
  }
  [[nodiscard]] const RankProfile& profile(std::uint32_t rank) const;
  [[nodiscard]] std::string name(std::uint32_t rank) const;
  // The host names of these ranks, without repeats.
  [[nodiscard]] Strings names(const std::vector<std::uint32_t>& ranks) const;
  // Whether it had ports of its own to test when the tests began.
  [[nodiscard]] bool has_ports_to_test(std::uint32_t rank) const;
  [[nodiscard]] bool testable(std::uint32_t rank) const;
  // A test with a rank that later died or hung says nothing about the network.
  [[nodiscard]] bool counts(const PairTest& test) const {
    return testable(test.from) && testable(test.to);
  }

  [[nodiscard]] std::size_t port_count() const { return rank_of_port_.size(); }
  [[nodiscard]] Member port_number(std::uint32_t rank, std::uint32_t index) const {
    return first_port_[rank] + index;
  }
  [[nodiscard]] std::uint32_t rank_of(Member port) const { return rank_of_port_[port]; }
  [[nodiscard]] const MeshPort& port(Member number) const;

  // All zero for a kind of rail that has no figures.
  [[nodiscard]] UsualFigures usual(const PairTest& test, const RailReading& reading) const;

  const MeshRun& run;

 private:
  // Only rails of one fabric, rate and MTU are compared.
  using RailKind = std::tuple<std::string_view, bool, double, int>;

  [[nodiscard]] RailKind kind_of(const PairTest& test, const RailReading& reading) const;
  void check_references() const;
  void find_usual_figures();

  std::vector<Member> first_port_;
  std::vector<std::uint32_t> rank_of_port_;
  std::map<RailKind, UsualFigures> usual_;
};

}  // namespace rdmadoctor
