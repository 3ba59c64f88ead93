#pragma once

#include "report/rules/mesh/blame.hpp"

namespace rdmadoctor {

// All the results of one pair.
struct PairHistory {
  PairResult last_failure;
  std::uint32_t failures = 0;
  bool bad = false;  // in its latest test

  [[nodiscard]] bool confirmed() const { return bad && failures >= 2; }
};

struct ResultsDigest {
  std::vector<Members> groups;          // connected by good latest results; the largest first
  std::vector<std::uint32_t> partners;  // how many each member had
  std::vector<PairHistory> ever_bad;
};

ResultsDigest digest_results(std::size_t members, PairResults results);

}  // namespace rdmadoctor
