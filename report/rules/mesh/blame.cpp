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
constexpr std::size_t failures_to_blame = 3;
constexpr std::size_t largest_group_to_retest = 8;

// The failures between two groups.
struct InterGroupFailures {
  std::size_t failures = 0;
  bool retested = false;
};

class BlameFinder {
 public:
  BlameFinder(ResultsDigest digest, ConfirmationRule proof)
      : confirmation_(proof),
        blame_{.groups = std::move(digest.groups)},
        partners_(std::move(digest.partners)),
        group_of_(partners_.size()),
        histories_(std::move(digest.ever_bad)) {}

  Blame find() {
    count_failures_between_groups();
    for (const auto& family : rails_of_groups()) {
      if (is_alone(family[0])) {
        request_good_partners(family);
      } else {
        judge_rail(family);
      }
    }
    file_failures_between_groups();
    judge_failures_within_groups();
    std::ranges::sort(blame_.faulty_members, {}, &FaultyMember::member);
    return std::move(blame_);
  }

 private:
  using Group = std::uint32_t;  // its place in `Blame::groups`, where the largest come first
  using GroupPair = std::pair<Group, Group>;

  void count_failures_between_groups() {
    const auto& groups = blame_.groups;
    for (Group group = 0; group < groups.size(); ++group) {
      for (const Member member : groups[group]) {
        group_of_[member] = group;
      }
    }
    for (const auto& history : histories_) {
      if (const auto between = groups_of(history); between.first != between.second) {
        failures_between_[between].failures += history.failures;
        failures_between_[between].retested |= history.last_failure.retest;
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
  [[nodiscard]] std::vector<std::vector<Group>> rails_of_groups() const {
    DisjointSets joined(blame_.groups.size());
    std::map<Group, std::vector<Group>> members;
    for (const auto& [between, failures] : failures_between_) {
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

  [[nodiscard]] InterGroupFailures failures_between(Group larger, Group smaller) const {
    const auto found = failures_between_.find({larger, smaller});
    return found == failures_between_.end() ? InterGroupFailures{} : found->second;
  }

  // Asks for what is missing, and returns whether there is enough to go on without it.
  bool is_cut_off(Group group, const std::vector<Group>& family) {
    for (std::size_t at = 0; at < most_rival_groups && family[at] != group && !is_alone(family[at]);
         ++at) {
      if (failures_between(family[at], group).failures == 0) {
        blame_.wanted_tests.push_back({group, family[at]});
        return false;
      }
    }
    const InterGroupFailures failures = failures_between(family[0], group);
    if (failures.retested && failures.failures >= 2) {
      return true;
    }
    blame_.wanted_tests.push_back({group, family[0]});
    return confirmation_ == ConfirmationRule::failure && failures.failures >= failures_to_blame;
  }

  // A few that have met only each other need a partner that works. Many are a rail that is down.
  void request_good_partners(const std::vector<Group>& family) {
    for (const Group group : family) {
      if (family.size() <= largest_group_to_retest && !is_alone(0) && !retested_.contains(group)) {
        blame_.wanted_tests.push_back({group, 0});
      }
    }
  }

  void judge_rail(const std::vector<Group>& family) {
    Partition partition{{blame_.groups[family[0]]}};
    std::optional<Group> last_faulty;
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
      if (last_faulty && confirmation_ == ConfirmationRule::failure &&
          failures_between(*last_faulty, group).failures == 0) {
        blame_.wanted_tests.push_back({group, *last_faulty});
      }
      last_faulty = group;
      mark_faulty(blame_.groups[group][0]);
    }
    if (partition.groups.size() > 1) {
      blame_.partitions.push_back(std::move(partition));
    }
  }

  void mark_faulty(Member member) {
    faulty_index_[member] = blame_.faulty_members.size();
    blame_.faulty_members.push_back({member, {}, partners_[member]});
  }

  bool assign_to_faulty_end(const PairResult& failure) {
    bool charged = false;
    for (const Member end : {failure.from, failure.to}) {
      if (const auto found = faulty_index_.find(end); found != faulty_index_.end()) {
        blame_.faulty_members[found->second].failures.push_back(failure);
        charged = true;
      }
    }
    return charged;
  }

  void file_failures_between_groups() {
    for (const auto& history : histories_) {
      const auto [larger, smaller] = groups_of(history);
      if (larger == smaller || assign_to_faulty_end(history.last_failure)) {
        continue;
      }
      if (partition_of_.contains(larger) && partition_of_.contains(smaller)) {
        blame_.partitions[partition_of_[smaller]].failures.push_back(history.last_failure);
      } else if (confirmation_ == ConfirmationRule::failure) {
        blame_.undecided.push_back(history.last_failure);
      }
    }
  }

  // One that works now and then, or with a few, is still to blame if half of its partners fail with
  // it and mostly with no other.
  void blame_unreliable_members(const std::vector<PairHistory>& histories) {
    std::map<Member, std::vector<const PairHistory*>> involving;
    for (const auto& history : histories) {
      involving[history.last_failure.from].push_back(&history);
      involving[history.last_failure.to].push_back(&history);
    }
    for (const auto& entry : involving) {
      const auto& own = entry.second;
      const auto charges = std::ranges::count_if(own, [&](const PairHistory* it) {
        const Member partner = it->last_failure.from + it->last_failure.to - entry.first;
        return (confirmation_ == ConfirmationRule::failure || it->confirmed()) &&
               2 * involving.at(partner).size() <= own.size() + 1;
      });
      if (static_cast<std::size_t>(charges) >= failures_to_blame &&
          2 * own.size() >= partners_[entry.first] &&
          std::ranges::any_of(own, [](const PairHistory* it) { return it->last_failure.retest; })) {
        mark_faulty(entry.first);
      }
    }
  }

  void judge_failures_within_groups() {
    std::erase_if(histories_, [&](const PairHistory& it) {
      return groups_of(it).first != groups_of(it).second;
    });
    blame_unreliable_members(histories_);
    for (const auto& history : histories_) {
      if (assign_to_faulty_end(history.last_failure)) {
        continue;
      }
      if (!history.bad) {
        ++blame_.recovered;
        continue;
      }
      if (!history.confirmed()) {
        blame_.unconfirmed.push_back(history.last_failure);
      }
      if (history.confirmed() || confirmation_ == ConfirmationRule::failure) {
        blame_.pairs.push_back(history.last_failure);
      }
    }
  }

  ConfirmationRule confirmation_;
  Blame blame_;
  std::vector<std::uint32_t> partners_;
  std::vector<Group> group_of_;
  std::vector<PairHistory> histories_;
  std::map<GroupPair, InterGroupFailures> failures_between_;
  std::set<Group> retested_;
  std::map<Member, std::size_t> faulty_index_;
  std::map<Group, std::size_t> partition_of_;
};

}  // namespace

Blame assign_blame(std::size_t members, PairResults results, ConfirmationRule proof) {
  return BlameFinder(digest_results(members, std::move(results)), proof).find();
}

}  // namespace rdmadoctor
