#include <cmath>
#include <set>

#include "report/rules/mesh/mesh_assessment.hpp"

namespace rdmadoctor {
namespace {

std::optional<double> median_among(std::vector<double> values) {
  if (values.empty()) {
    return std::nullopt;
  }
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::optional<double> share_of_usual(const Cluster& cluster, const PairTest& test,
                                     const RailReading& reading) {
  const double usual = cluster.usual(test, reading).gbit;
  return reading.trouble || usual <= 0
             ? std::nullopt
             : std::optional(std::round(100 * reading.gbit() / usual) / 100);
}

void keep_the_lower(std::optional<double>& kept, std::optional<double> figure) {
  kept = kept && figure ? std::min(kept, figure) : std::max(kept, figure);
}

PairSummary summarise_pair(const MeshAssessment& mesh, const PairTest& test) {
  const Cluster& cluster = mesh.cluster;
  PairSummary pair{test.round, test.retest, test.from, test.to};
  if (test.trouble) {
    pair.status = CheckStatus::fail;
    pair.errors.push_back(test.trouble->text);
  }
  for (const auto& reading : test.rails) {
    const auto figure = [&](double value) {
      return reading.trouble ? std::nullopt : std::optional(value);
    };
    pair.from_ports.push_back(cluster.profile(test.from).ports[reading.from].subject);
    pair.to_ports.push_back(cluster.profile(test.to).ports[reading.to].subject);
    pair.gbit_out.push_back(figure(reading.gbit_out));
    pair.gbit_in.push_back(figure(reading.gbit_in));
    pair.latency_us.push_back(figure(reading.latency_us));
    keep_the_lower(pair.share_of_usual, share_of_usual(cluster, test, reading));
    if (reading.trouble) {
      add_once(pair.errors, reading.trouble->text);
    }
    if (const auto symptom = symptom_of(cluster, mesh.options, test, reading)) {
      pair.status = is_outlier(*symptom) && pair.status != CheckStatus::fail ? CheckStatus::warn
                                                                             : CheckStatus::fail;
    }
  }
  return pair;
}

// A port is judged by its best figures, because a worse one may be its partner's fault.
void summarise_ranks(MeshAssessment& mesh) {
  struct Figures {
    std::optional<double> gbit;
    std::optional<double> latency_us;
    std::optional<double> share;
  };
  const Cluster& cluster = mesh.cluster;
  std::vector<Figures> best(cluster.port_count());
  for (const auto& test : cluster.run.tests) {
    ++mesh.summary.ranks[test.from].tests;
    ++mesh.summary.ranks[test.to].tests;
    for (const auto& reading : test.rails) {
      for (const Member port : {cluster.port_number(test.from, reading.from),
                                cluster.port_number(test.to, reading.to)}) {
        if (!reading.trouble) {
          best[port].gbit = std::max(best[port].gbit.value_or(0), reading.gbit());
          best[port].share = std::max(best[port].share, share_of_usual(cluster, test, reading));
          keep_the_lower(best[port].latency_us, reading.latency_us);
        }
      }
    }
  }
  for (Member port = 0; port < best.size(); ++port) {
    RankSummary& rank = mesh.summary.ranks[cluster.rank_of(port)];
    keep_the_lower(rank.gbit_per_s, best[port].gbit);
    keep_the_lower(rank.share_of_usual, best[port].share);
    rank.latency_us = std::max(rank.latency_us, best[port].latency_us);
  }
}

}  // namespace

void summarise_figures(MeshAssessment& mesh) {
  MeshSummary& summary = mesh.summary;
  std::vector<double> bandwidths;
  std::vector<double> latencies;
  std::set<std::uint32_t> retest_rounds;
  summary.pairs.reserve(mesh.cluster.run.tests.size());
  for (const auto& test : mesh.cluster.run.tests) {
    summary.pairs.push_back(summarise_pair(mesh, test));
    if (test.retest) {
      retest_rounds.insert(test.round);
    }
    for (const auto& reading : test.rails) {
      if (!reading.trouble && !test.retest) {
        bandwidths.push_back(reading.gbit());
        latencies.push_back(reading.latency_us);
      }
    }
  }
  summary.retest_rounds = static_cast<std::uint32_t>(retest_rounds.size());
  summary.median_gbit_per_s = median_among(std::move(bandwidths));
  summary.median_latency_us = median_among(std::move(latencies));
  summarise_ranks(mesh);
}

}  // namespace rdmadoctor
