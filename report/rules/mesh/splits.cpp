#include "report/rules/mesh/splits.hpp"

namespace rdmadoctor {
namespace {

using RankSets = std::vector<std::set<std::uint32_t>>;

// For each of `groups`, the index of the nearly equal group in `known`; empty unless each has one.
std::vector<std::size_t> match_groups(const RankSets& groups, const RankSets& known) {
  std::map<std::uint32_t, std::size_t> place_of;
  for (std::size_t place = 0; place < known.size(); ++place) {
    for (const auto rank : known[place]) {
      place_of[rank] = place;
    }
  }
  std::vector<std::size_t> places;
  for (const auto& group : groups) {
    std::map<std::size_t, std::size_t> shared;
    for (const auto rank : group) {
      if (place_of.contains(rank)) {
        ++shared[place_of[rank]];
      }
    }
    if (shared.size() != 1 || 2 * shared.begin()->second <= known[shared.begin()->first].size()) {
      return {};
    }
    places.push_back(shared.begin()->first);
  }
  return places;
}

bool absorb_split(Split& known, const Split& other) {
  const auto places = match_groups(other.groups, known.groups);
  for (std::size_t at = 0; at < places.size(); ++at) {
    known.groups[places[at]].insert(other.groups[at].begin(), other.groups[at].end());
  }
  if (!places.empty()) {
    append(known.rails, other.rails);
  }
  return !places.empty();
}

}  // namespace

std::vector<Split> find_splits(const Cluster& cluster, const Diagnosis& diagnosis) {
  std::vector<Split> splits;
  for (const auto& partition : diagnosis.blame.partitions) {
    Split split{.rails = {&partition}};
    for (const auto& group : partition.groups) {
      auto& ranks = split.groups.emplace_back();
      for (const Member member : group) {
        ranks.insert(diagnosis.rank_of(member, cluster));
      }
    }
    if (std::ranges::none_of(splits, [&](Split& known) { return absorb_split(known, split); })) {
      splits.push_back(std::move(split));
    }
  }
  return splits;
}

}  // namespace rdmadoctor
