#pragma once

#include "probes/facts/options.hpp"
#include "report/rules/mesh/cluster.hpp"

namespace rdmadoctor {

// What can be wrong with a test, the most basic first. Each is blamed apart, and a result that
// shows one says nothing about those after it.
enum class Symptom { no_contact, no_transfer, below_expectation, low_bandwidth, high_latency };

struct Diagnosis {
  Symptom symptom = Symptom::no_contact;
  Blame blame;

  // Contact is between ranks, and all else between ports.
  [[nodiscard]] bool of_ports() const { return symptom != Symptom::no_contact; }
  [[nodiscard]] bool of_outliers() const { return symptom >= Symptom::low_bandwidth; }
  [[nodiscard]] std::uint32_t rank_of(Member member, const Cluster& cluster) const {
    return of_ports() ? cluster.rank_of(member) : member;
  }
};

// Nothing for a reading that is as it should be.
std::optional<Symptom> symptom_of(const Cluster& cluster, const Options& options,
                                  const PairTest& test, const RailReading& reading);

// One for each symptom that any test shows.
std::vector<Diagnosis> diagnose_cluster(const Cluster& cluster, const Options& options);

}  // namespace rdmadoctor
