#include "report/rules/mesh/blame.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "report/rules/mesh/digest.hpp"
#include "report/rules/mesh/disjoint_sets.hpp"

namespace rdmadoctor {
namespace {

// A group is tried against this many of the largest before it counts as cut off.
constexpr std::size_t most_rival_groups = 4;
constexpr std::size_t failures_that_convict = 3;
constexpr std::size_t most_without_witness = 8;

// The failures between two groups.
struct Rift {
  std::size_t failures = 0;
  bool retested = false;
};

class BlameFinder {
 public:
  BlameFinder(ResultsDigest digest, Proof proof)
      : proof_(proof),
        blame_{.groups = std::move(digest.groups)},
        partners_(std::move(digest.partners)),
        group_of_(partners_.size()),
        histories_(std::move(digest.ever_bad)) {}

  Blame find() {
    find_rifts();
    for (const auto& family : families()) {
      if (is_alone(family[0])) {
        ask_for_witnesses(family);
      } else {
        judge_family(family);
      }
    }
    file_failures_between_groups();
    judge_failures_within_groups();
    std::ranges::sort(blame_.culprits, {}, &Culprit::suspect);
    return std::move(blame_);
  }

 private:
  using Group = std::uint32_t;  // its place in `Blame::groups`, where the largest come first
  using GroupPair = std::pair<Group, Group>;

  void find_rifts() {
    const auto& groups = blame_.groups;
    for (Group group = 0; group < groups.size(); ++group) {
      for (const Suspect suspect : groups[group]) {
        group_of_[suspect] = group;
      }
    }
    for (const auto& history : histories_) {
      if (const auto between = groups_of(history); between.first != between.second) {
        rifts_[between].failures += history.failures;
        rifts_[between].retested |= history.last_failure.retest;
        if (history.last_failure.retest) {
          retested_.insert({between.first, between.second});
        }
      }
    }
  }

  [[nodiscard]] GroupPair groups_of(const PairHistory& history) const {
    return std::minmax(group_of_[history.last_failure.from], group_of_[history.last_failure.to]);
  }

  [[nodiscard]] bool is_alone(Group group) const { return blame_.groups[group].size() == 1; }

  // Groups that failures connect, and so should be one: those of a rail. A lone suspect joins only
  // one family, since a bad port that was paired with two rails must not tie them together.
  [[nodiscard]] std::vector<std::vector<Group>> families() const {
    DisjointSets joined(blame_.groups.size());
    std::map<Group, std::vector<Group>> members;
    for (const auto& [between, rift] : rifts_) {
      const auto [larger, smaller] = between;
      if (!is_alone(smaller) || is_alone(joined.root(larger)) || is_alone(joined.root(smaller))) {
        joined.unite(larger, smaller);
      }
    }
    for (Group group = 0; group < blame_.groups.size(); ++group) {
      members[joined.root(group)].push_back(group);
    }
    std::vector<std::vector<Group>> found;
    for (auto& [root, family] : members) {
      if (family.size() > 1) {
        found.push_back(std::move(family));
      }
    }
    return found;
  }

  [[nodiscard]] Rift rift_between(Group larger, Group smaller) const {
    const auto found = rifts_.find({larger, smaller});
    return found == rifts_.end() ? Rift{} : found->second;
  }

  // Asks for what is missing, and returns whether there is enough to go on without it.
  bool is_cut_off(Group group, const std::vector<Group>& family) {
    for (std::size_t at = 0; at < most_rival_groups && family[at] != group && !is_alone(family[at]);
         ++at) {
      if (rift_between(family[at], group).failures == 0) {
        blame_.questions.push_back({group, family[at]});
        return false;
      }
    }
    const Rift rift = rift_between(family[0], group);
    if (rift.retested && rift.failures >= 2) {
      return true;
    }
    blame_.questions.push_back({group, family[0]});
    return proof_ == Proof::failure && rift.failures >= failures_that_convict;
  }

  // A few that have met only each other need a partner that works. Many are a rail that is down.
  void ask_for_witnesses(const std::vector<Group>& family) {
    for (const Group group : family) {
      if (family.size() <= most_without_witness && !is_alone(0) && !retested_.contains(group)) {
        blame_.questions.push_back({group, 0});
      }
    }
  }

  void judge_family(const std::vector<Group>& family) {
    Partition partition{{blame_.groups[family[0]]}};
    std::optional<Group> last_culprit;
    for (const Group group : family) {
      if (group == family[0] || !is_cut_off(group, family)) {
        continue;
      }
      if (!is_alone(group)) {
        partition.groups.push_back(blame_.groups[group]);
        partition_of_[family[0]] = partition_of_[group] = blame_.partitions.size();
        continue;
      }
      // Hosts that are cut off together may never have met. Neighbours often share a switch.
      if (last_culprit && proof_ == Proof::failure &&
          rift_between(*last_culprit, group).failures == 0) {
        blame_.questions.push_back({group, *last_culprit});
      }
      last_culprit = group;
      convict(blame_.groups[group][0]);
    }
    if (partition.groups.size() > 1) {
      blame_.partitions.push_back(std::move(partition));
    }
  }

  void convict(Suspect suspect) {
    culprit_at_[suspect] = blame_.culprits.size();
    blame_.culprits.push_back({suspect, {}, partners_[suspect]});
  }

  bool charge_to_culprits(const PairResult& failure) {
    bool charged = false;
    for (const Suspect end : {failure.from, failure.to}) {
      if (const auto found = culprit_at_.find(end); found != culprit_at_.end()) {
        blame_.culprits[found->second].failures.push_back(failure);
        charged = true;
      }
    }
    return charged;
  }

  void file_failures_between_groups() {
    for (const auto& history : histories_) {
      const auto [larger, smaller] = groups_of(history);
      if (larger == smaller || charge_to_culprits(history.last_failure)) {
        continue;
      }
      if (partition_of_.contains(larger) && partition_of_.contains(smaller)) {
        blame_.partitions[partition_of_[smaller]].failures.push_back(history.last_failure);
      } else if (proof_ == Proof::failure) {
        blame_.undecided.push_back(history.last_failure);
      }
    }
  }

  // One that works now and then, or with a few, is still to blame if half of its partners fail with
  // it and mostly with no other.
  void convict_the_unreliable(const std::vector<PairHistory>& histories) {
    std::map<Suspect, std::vector<const PairHistory*>> involving;
    for (const auto& history : histories) {
      involving[history.last_failure.from].push_back(&history);
      involving[history.last_failure.to].push_back(&history);
    }
    for (const auto& entry : involving) {
      const auto& own = entry.second;
      const auto charges = std::ranges::count_if(own, [&](const PairHistory* it) {
        const Suspect partner = it->last_failure.from + it->last_failure.to - entry.first;
        return (proof_ == Proof::failure || it->confirmed()) &&
               2 * involving.at(partner).size() <= own.size() + 1;
      });
      if (static_cast<std::size_t>(charges) >= failures_that_convict &&
          2 * own.size() >= partners_[entry.first] &&
          std::ranges::any_of(own, [](const PairHistory* it) { return it->last_failure.retest; })) {
        convict(entry.first);
      }
    }
  }

  void judge_failures_within_groups() {
    std::erase_if(histories_, [&](const PairHistory& it) {
      return groups_of(it).first != groups_of(it).second;
    });
    convict_the_unreliable(histories_);
    for (const auto& history : histories_) {
      if (charge_to_culprits(history.last_failure)) {
        continue;
      }
      if (!history.bad) {
        ++blame_.recovered;
        continue;
      }
      if (!history.confirmed()) {
        blame_.unconfirmed.push_back(history.last_failure);
      }
      if (history.confirmed() || proof_ == Proof::failure) {
        blame_.pairs.push_back(history.last_failure);
      }
    }
  }

  Proof proof_;
  Blame blame_;
  std::vector<std::uint32_t> partners_;
  std::vector<Group> group_of_;
  std::vector<PairHistory> histories_;
  std::map<GroupPair, Rift> rifts_;
  std::set<Group> retested_;
  std::map<Suspect, std::size_t> culprit_at_;
  std::map<Group, std::size_t> partition_of_;
};

}  // namespace

Blame assign_blame(std::size_t suspects, PairResults results, Proof proof) {
  return BlameFinder(digest_results(suspects, std::move(results)), proof).find();
}

}  // namespace rdmadoctor
