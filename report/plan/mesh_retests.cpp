#include "report/plan/mesh_schedule.hpp"
#include "report/rules/mesh/symptoms.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint32_t most_retests_of_a_pair = 2;
constexpr std::uint32_t rounds_for_slow_pairs = 6;
constexpr std::uint32_t rounds_for_the_untested = 3;
// Congestion also makes pairs slow, so only a few slow pairs are retested at a time.
constexpr std::uint32_t ranks_for_each_slow_pair = 16;

class RetestPlanner {
 public:
  RetestPlanner(const Cluster& cluster, const Options& options, std::uint32_t earlier)
      : cluster_(cluster),
        earlier_(earlier),
        diagnoses_(diagnose_cluster(cluster, options)),
        busy_(cluster.size()),
        suspected_(cluster.size()),
        reached_(cluster.size()) {
    for (const auto& diagnosis : diagnoses_) {
      note_suspected_ranks(diagnosis);
    }
    read_tests();
  }

  std::vector<RankPair> plan() {
    for (const auto& diagnosis : diagnoses_) {
      book_wanted_tests(diagnosis);
      repeat_pairs(diagnosis);
    }
    if (earlier_ < rounds_for_the_untested) {
      test_the_untested();
    }
    return std::move(pairs_);
  }

 private:
  using Ranks = std::vector<std::uint32_t>;

  void read_tests() {
    for (const auto& test : cluster_.run.tests) {
      if (test.retest) {
        ++retests_[std::minmax(test.from, test.to)];
      }
      if (cluster_.counts(test) && !test.trouble) {
        reached_[test.from] = reached_[test.from] || !suspected_[test.to];
        reached_[test.to] = reached_[test.to] || !suspected_[test.from];
      }
    }
  }

  void note_suspected_ranks(const Diagnosis& diagnosis) {
    for (const auto& faulty : diagnosis.blame.faulty_members) {
      suspected_[diagnosis.rank_of(faulty.member, cluster_)] = true;
    }
    for (const auto& wanted : diagnosis.blame.wanted_tests) {
      if (const auto& group = diagnosis.blame.groups[wanted.group]; group.size() == 1) {
        suspected_[diagnosis.rank_of(group[0], cluster_)] = true;
      }
    }
  }

  bool book(std::uint32_t from, std::uint32_t to) {
    const auto before = retests_.find(std::minmax(from, to));
    if (from == to || busy_[from] || busy_[to] ||
        (before != retests_.end() && before->second >= most_retests_of_a_pair)) {
      return false;
    }
    busy_[from] = busy_[to] = true;
    pairs_.push_back({from, to});
    return true;
  }

  // Ranks are taken from the back: those known to be good first, and different ones in each round.
  Ranks in_order_of_choice(Ranks ranks) const {
    if (!ranks.empty()) {
      std::ranges::rotate(ranks,
                          ranks.begin() + static_cast<std::ptrdiff_t>(earlier_ % ranks.size()));
    }
    std::ranges::stable_partition(ranks, [&](std::uint32_t rank) { return suspected_[rank]; });
    return ranks;
  }

  bool has_idle(Ranks& ranks) const {
    while (!ranks.empty() && busy_[ranks.back()]) {
      ranks.pop_back();
    }
    return !ranks.empty();
  }

  void book_wanted_tests(const Diagnosis& diagnosis) {
    std::map<std::uint32_t, Ranks> choices;
    const auto choice_of = [&](std::uint32_t group) -> Ranks& {
      if (!choices.contains(group)) {
        const auto rank_of = [&](Member member) { return diagnosis.rank_of(member, cluster_); };
        choices[group] = in_order_of_choice(transformed(diagnosis.blame.groups[group], rank_of));
      }
      return choices[group];
    };
    for (const auto& [group, other] : diagnosis.blame.wanted_tests) {
      if (has_idle(choice_of(group)) && has_idle(choice_of(other))) {
        book(choice_of(group).back(), choice_of(other).back());
      }
    }
  }

  void repeat_pairs(const Diagnosis& diagnosis) {
    PairResults wanted = diagnosis.blame.unconfirmed;
    std::size_t most = cluster_.size();
    if (earlier_ == 0) {
      append(wanted, diagnosis.blame.undecided);
    }
    if (diagnosis.of_outliers()) {
      most = earlier_ < rounds_for_slow_pairs
                 ? std::max(2U, cluster_.size() / ranks_for_each_slow_pair)
                 : 0;
      std::ranges::stable_sort(
          wanted, {}, [&](const PairResult& it) { return share_of_median(it, diagnosis.symptom); });
    }
    for (const auto& result : wanted) {
      const PairTest& test = cluster_.run.tests[result.test];
      most -= most > 0 && book(test.from, test.to) ? 1 : 0;
    }
  }

  double share_of_median(const PairResult& result, Symptom symptom) const {
    const PairTest& test = cluster_.run.tests[result.test];
    const RailReading& reading = test.rails[result.rail];
    const UsualFigures usual = cluster_.usual(test, reading);
    return symptom == Symptom::low_bandwidth ? reading.gbit() / usual.gbit
                                             : usual.latency_us / reading.latency_us;
  }

  // These ranks had no partner yet, or only partners that were lost, unreachable or bad.
  void test_the_untested() {
    Ranks untested;
    Ranks partners;
    for (std::uint32_t rank = 0; rank < cluster_.size(); ++rank) {
      if (cluster_.testable(rank) && !suspected_[rank]) {
        (reached_[rank] ? partners : untested).push_back(rank);
      }
    }
    partners = in_order_of_choice(partners.empty() ? untested : std::move(partners));
    for (const auto rank : untested) {
      if (has_idle(partners)) {
        book(rank, partners.back());
      }
    }
  }

  const Cluster& cluster_;
  std::uint32_t earlier_;
  std::vector<Diagnosis> diagnoses_;
  std::vector<bool> busy_;
  std::vector<bool> suspected_;
  std::vector<bool> reached_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> retests_;
  std::vector<RankPair> pairs_;
};

}  // namespace

std::vector<RankPair> plan_retests(const Cluster& cluster, const Options& options,
                                   std::uint32_t earlier) {
  return RetestPlanner(cluster, options, earlier).plan();
}

}  // namespace rdmadoctor
