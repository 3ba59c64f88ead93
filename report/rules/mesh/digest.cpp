#include "report/rules/mesh/digest.hpp"

#include <algorithm>

#include "report/rules/mesh/disjoint_sets.hpp"

namespace rdmadoctor {
namespace {

std::pair<Member, Member> ends_in_order(const PairResult& result) {
  return {std::min(result.from, result.to), std::max(result.from, result.to)};
}

std::vector<Members> largest_sets_first(DisjointSets joined, std::size_t members) {
  std::vector<Members> groups(members);
  for (Member member = 0; member < members; ++member) {
    groups[joined.root(member)].push_back(member);
  }
  std::erase_if(groups, [](const Members& it) { return it.empty(); });
  std::ranges::stable_sort(groups, std::greater(), [](const Members& it) { return it.size(); });
  return groups;
}

}  // namespace

ResultsDigest digest_results(std::size_t members, PairResults results) {
  ResultsDigest digest{.partners = std::vector<std::uint32_t>(members)};
  DisjointSets joined(members);
  std::ranges::stable_sort(results, {}, ends_in_order);
  for (auto at = results.begin(); at != results.end();) {
    PairHistory history;
    const auto ends = ends_in_order(*at);
    for (; at != results.end() && ends_in_order(*at) == ends; ++at) {
      history = {at->bad ? *at : history.last_failure, history.failures + (at->bad ? 1 : 0),
                 at->bad};
    }
    ++digest.partners.at(ends.first);
    ++digest.partners.at(ends.second);
    if (!history.bad) {
      joined.unite(ends.first, ends.second);
    }
    if (history.failures > 0) {
      digest.ever_bad.push_back(history);
    }
  }
  digest.groups = largest_sets_first(std::move(joined), members);
  return digest;
}

}  // namespace rdmadoctor
