#pragma once

#include "probes/facts/options.hpp"
#include "report/rules/mesh/cluster.hpp"

namespace rdmadoctor {

// What can be wrong with a test. `no_contact` means that the two ranks ran no RDMA test at all.
RDMADOCTOR_ENUM(Symptom, no_contact, no_transfer, below_expectation, low_bandwidth, high_latency);
// An outlier is a figure that is poor only compared with the rest of the cluster.
constexpr bool is_outlier(Symptom symptom) {
  return symptom == Symptom::low_bandwidth || symptom == Symptom::high_latency;
}

// One symptom, and what is to blame for it.
struct Diagnosis {
  Symptom symptom = Symptom::no_contact;
  Blame blame;

  // Whether the members of the blame are ports. For `no_contact` they are ranks.
  [[nodiscard]] bool of_ports() const { return symptom != Symptom::no_contact; }
  [[nodiscard]] bool of_outliers() const { return is_outlier(symptom); }
  [[nodiscard]] bool of_figures() const {
    return of_outliers() || symptom == Symptom::below_expectation;
  }
  [[nodiscard]] std::uint32_t rank_of(Member member, const Cluster& cluster) const {
    return of_ports() ? cluster.rank_of(member) : member;
  }
};

// The most basic symptom that a reading shows; nothing if it is healthy.
std::optional<Symptom> symptom_of(const Cluster& cluster, const Options& options,
                                  const PairTest& test, const RailReading& reading);

// One diagnosis for each symptom that any test shows.
std::vector<Diagnosis> diagnose_cluster(const Cluster& cluster, const Options& options);

}  // namespace rdmadoctor
