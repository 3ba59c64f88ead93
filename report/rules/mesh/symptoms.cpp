#include "report/rules/mesh/symptoms.hpp"

namespace rdmadoctor {
namespace {

PairResults results_of_contact(const Cluster& cluster) {
  PairResults results;
  for (std::uint32_t at = 0; at < cluster.run.tests.size(); ++at) {
    if (const PairTest& test = cluster.run.tests[at]; cluster.counts(test)) {
      results.push_back({test.from, test.to, test.trouble.has_value(), test.retest, at});
    }
  }
  return results;
}

// A reading that shows a more basic symptom says nothing about this one, and is left out.
PairResults results_of_rails(const Cluster& cluster, const Options& options, Symptom symptom,
                             const std::vector<Symptom>& more_basic,
                             const std::vector<bool>& blamed) {
  PairResults results;
  for (std::uint32_t at = 0; at < cluster.run.tests.size(); ++at) {
    const PairTest& test = cluster.run.tests[at];
    for (std::uint32_t rail = 0; rail < test.rails.size() && cluster.counts(test); ++rail) {
      const auto shown = symptom_of(cluster, options, test, test.rails[rail]);
      const Member from = cluster.port_number(test.from, test.rails[rail].from);
      const Member to = cluster.port_number(test.to, test.rails[rail].to);
      if (!contains(more_basic, shown) && !blamed[from] && !blamed[to]) {
        results.push_back({from, to, shown == symptom, test.retest, at, rail});
      }
    }
  }
  return results;
}

}  // namespace

std::optional<Symptom> symptom_of(const Cluster& cluster, const Options& options,
                                  const PairTest& test, const RailReading& reading) {
  if (reading.trouble) {
    return Symptom::no_transfer;
  }
  if (reading.gbit() < options.min_bandwidth_gbit.value_or(0) ||
      reading.latency_us > options.max_latency_us.value_or(reading.latency_us)) {
    return Symptom::below_expectation;
  }
  const UsualFigures usual = cluster.usual(test, reading);
  if (reading.gbit() < usual.least_gbit()) {
    return Symptom::low_bandwidth;
  }
  return usual.latency_us > 0 && reading.latency_us > usual.most_latency_us()
             ? std::optional(Symptom::high_latency)
             : std::nullopt;
}

std::vector<Diagnosis> diagnose_cluster(const Cluster& cluster, const Options& options) {
  using enum Symptom;
  std::vector<Diagnosis> diagnoses;
  std::vector<bool> blamed(cluster.port_count());
  std::vector<Symptom> more_basic;
  for (const Symptom symptom :
       {no_contact, no_transfer, below_expectation, low_bandwidth, high_latency}) {
    Diagnosis diagnosis{symptom};
    auto results = diagnosis.of_ports()
                       ? results_of_rails(cluster, options, symptom, more_basic, blamed)
                       : results_of_contact(cluster);
    more_basic.push_back(symptom);
    if (std::ranges::none_of(results, &PairResult::bad)) {
      continue;
    }
    diagnosis.blame = assign_blame(
        diagnosis.of_ports() ? cluster.port_count() : cluster.size(), std::move(results),
        diagnosis.of_outliers() ? ConfirmationRule::outlier : ConfirmationRule::failure);
    for (const auto& faulty : diagnosis.blame.faulty_members) {
      if (diagnosis.of_ports()) {
        blamed[faulty.member] = true;
      }
    }
    diagnoses.push_back(std::move(diagnosis));
  }
  return diagnoses;
}

}  // namespace rdmadoctor
