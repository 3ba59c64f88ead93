#pragma once

#include "report/rules/mesh/blame.hpp"

namespace rdmadoctor {

// All the results of one pair.
struct PairHistory {
  PairResult last_failure;
  std::uint32_t failures = 0;
  bool bad = false;  // the last time

  [[nodiscard]] bool confirmed() const { return bad && failures >= 2; }
};

struct ResultsDigest {
  std::vector<Members> groups;          // joined by pairs that were good at last; the largest first
  std::vector<std::uint32_t> partners;  // how many each suspect had
  std::vector<PairHistory> ever_bad;
};

ResultsDigest digest_results(std::size_t members, PairResults results);

}  // namespace rdmadoctor
