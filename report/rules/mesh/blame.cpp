#include "report/rules/mesh/blame.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "report/rules/mesh/digest.hpp"
#include "report/rules/mesh/disjoint_sets.hpp"

namespace rdmadoctor {
namespace {

// A group must have failed with this many of the largest groups before it counts as cut off.
constexpr std::size_t most_groups_to_compare = 4;
constexpr std::size_t failures_to_blame = 3;
constexpr std::size_t largest_group_to_retest = 8;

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
    for (const auto& rail : rails_of_groups()) {
      if (is_alone(rail[0])) {
        request_good_partners(rail);
      } else {
        judge_rail(rail);
      }
    }
    assign_failures_between_groups();
    judge_failures_within_groups();
    std::ranges::sort(blame_.faulty_members, {}, &FaultyMember::member);
    return std::move(blame_);
  }

 private:
  using Group = std::uint32_t;  // an index into `Blame::groups`, where the largest come first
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

  GroupPair groups_of(const PairHistory& history) const {
    return std::minmax(group_of_[history.last_failure.from], group_of_[history.last_failure.to]);
  }

  bool is_alone(Group group) const { return blame_.groups[group].size() == 1; }

  // Groups that were tested with each other are on one rail, and would be one group if all worked.
  // A lone member joins only one rail, so that a bad port that was paired with two does not merge
  // them.
  std::vector<std::vector<Group>> rails_of_groups() const {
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
    for (auto& [root, rail] : members) {
      if (rail.size() > 1) {
        found.push_back(std::move(rail));
      }
    }
    return found;
  }

  InterGroupFailures failures_between(Group larger, Group smaller) const {
    const auto found = failures_between_.find({larger, smaller});
    return found == failures_between_.end() ? InterGroupFailures{} : found->second;
  }

  // Whether the results so far show that the group is cut off. Asks for any test that is missing.
  bool is_cut_off(Group group, const std::vector<Group>& rail) {
    for (std::size_t at = 0;
         at < most_groups_to_compare && rail[at] != group && !is_alone(rail[at]); ++at) {
      if (failures_between(rail[at], group).failures == 0) {
        blame_.wanted_tests.push_back({group, rail[at]});
        return false;
      }
    }
    const InterGroupFailures failures = failures_between(rail[0], group);
    if (failures.retested && failures.failures >= 2) {
      return true;
    }
    blame_.wanted_tests.push_back({group, rail[0]});
    return confirmation_ == ConfirmationRule::failure && failures.failures >= failures_to_blame;
  }

  // A few members that have failed only with each other are retested with a good one. If there are
  // many, their whole rail is down.
  void request_good_partners(const std::vector<Group>& rail) {
    for (const Group group : rail) {
      if (rail.size() <= largest_group_to_retest && !is_alone(0) && !retested_.contains(group)) {
        blame_.wanted_tests.push_back({group, 0});
      }
    }
  }

  void judge_rail(const std::vector<Group>& rail) {
    Partition partition{{blame_.groups[rail[0]]}};
    std::optional<Group> last_faulty;
    for (const Group group : rail) {
      if (group == rail[0] || !is_cut_off(group, rail)) {
        continue;
      }
      if (!is_alone(group)) {
        partition.groups.push_back(blame_.groups[group]);
        partition_of_[rail[0]] = partition_of_[group] = blame_.partitions.size();
        continue;
      }
      // Two hosts behind one failed uplink may work with each other, so neighbours are tested
      // together.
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
    bool assigned = false;
    for (const Member end : {failure.from, failure.to}) {
      if (const auto found = faulty_index_.find(end); found != faulty_index_.end()) {
        blame_.faulty_members[found->second].failures.push_back(failure);
        assigned = true;
      }
    }
    return assigned;
  }

  void assign_failures_between_groups() {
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

  // A member that sometimes works is still to blame if half of its partners fail with it, and those
  // partners rarely fail with others.
  void blame_unreliable_members(const std::vector<PairHistory>& histories) {
    std::map<Member, std::vector<const PairHistory*>> involving;
    for (const auto& history : histories) {
      involving[history.last_failure.from].push_back(&history);
      involving[history.last_failure.to].push_back(&history);
    }
    for (const auto& entry : involving) {
      const auto& own = entry.second;
      const auto against_it = std::ranges::count_if(own, [&](const PairHistory* it) {
        const Member partner = it->last_failure.from + it->last_failure.to - entry.first;
        return (confirmation_ == ConfirmationRule::failure || it->confirmed()) &&
               2 * involving.at(partner).size() <= own.size() + 1;
      });
      if (static_cast<std::size_t>(against_it) >= failures_to_blame &&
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
