#include "report/plan/mesh_schedule.hpp"

#include <numeric>
#include <random>

namespace rdmadoctor {
namespace {

constexpr std::uint32_t most_ranks_for_all_pairs = 16;
constexpr std::uint32_t usual_rounds = 4;
constexpr std::uint32_t most_retest_rounds = 20;

// The circle method of round-robin scheduling: one participant is fixed, and the others rotate.
// With an odd number, one of them has no partner in each round.
std::vector<RankPair> circle_pairs(std::uint32_t participants, std::uint32_t round) {
  const std::uint32_t rotating = rounds_for_all_pairs(participants);
  std::vector<RankPair> pairs;
  if (rotating < participants) {
    pairs.push_back({round, rotating});
  }
  for (std::uint32_t step = 1; step <= rotating / 2; ++step) {
    pairs.push_back({(round + step) % rotating, (round + rotating - step) % rotating});
  }
  return pairs;
}

std::vector<RankPair> sampled_pairs(std::uint32_t participants, std::uint32_t round) {
  std::vector<std::uint32_t> order(participants);
  std::iota(order.begin(), order.end(), 0);
  if (round == 1) {
    std::ranges::rotate(order, order.begin() + 1);
  }
  // Not std::shuffle, whose results differ between libraries.
  std::mt19937 random(round);
  for (std::uint32_t left = participants; left > 1 && round > 1; --left) {
    std::swap(order[left - 1], order[random() % left]);
  }
  std::vector<RankPair> pairs;
  for (std::uint32_t at = 0; at + 1 < participants; at += 2) {
    pairs.push_back({order[at], order[at + 1]});
  }
  return pairs;
}

}  // namespace

std::uint32_t rounds_for_all_pairs(std::uint32_t participants) {
  return participants < 2 ? 0 : participants - 1 + participants % 2;
}

std::uint32_t scheduled_rounds(std::uint32_t participants, const MeshOptions& options) {
  const std::uint32_t all = rounds_for_all_pairs(participants);
  return std::min(
      all, options.rounds.value_or(
               options.all_pairs || participants <= most_ranks_for_all_pairs ? all : usual_rounds));
}

std::vector<RankPair> scheduled_pairs(std::uint32_t participants, std::uint32_t round,
                                      std::uint32_t rounds) {
  return rounds == rounds_for_all_pairs(participants) ? circle_pairs(participants, round)
                                                      : sampled_pairs(participants, round);
}

std::optional<MeshRound> next_mesh_round(const MeshRun& run, const Options& options) {
  // The rounds before the retests do not depend on results, and reading all of them would be slow.
  const MeshRun without_results{.ranks = run.ranks, .profiles = run.profiles};
  const Cluster cluster(without_results);
  const auto participants =
      cluster.ranks_where([&](auto rank) { return cluster.has_ports_to_test(rank); });
  const auto count = static_cast<std::uint32_t>(participants.size());
  const std::uint32_t rounds = scheduled_rounds(count, options.mesh.value_or(MeshOptions{}));
  if (run.rounds >= rounds) {
    const std::uint32_t earlier = run.rounds - rounds;
    MeshRound round{earlier < most_retest_rounds ? plan_retests(Cluster(run), options, earlier)
                                                 : std::vector<RankPair>(),
                    true};
    return round.pairs.empty() ? std::nullopt : std::optional(std::move(round));
  }
  MeshRound round;
  for (const auto [from, to] : scheduled_pairs(count, run.rounds, rounds)) {
    if (cluster.testable(participants[from]) && cluster.testable(participants[to])) {
      round.pairs.push_back({participants[from], participants[to]});
    }
  }
  return round;
}

}  // namespace rdmadoctor
