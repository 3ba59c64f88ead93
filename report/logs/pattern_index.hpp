#pragma once

#include <bitset>

#include "report/logs/patterns.hpp"

namespace rdmadoctor {

// Finds the forms that fit a line in one pass over it, however many forms there are.
class PatternIndex {
 public:
  struct Fit {
    const LogPattern* form;
    std::size_t position;
  };

  static const PatternIndex& instance();

  // Quick, in any case of letters, and never wrongly false.
  [[nodiscard]] bool may_match(std::string_view line) const;
  // For a line in lower case between "^" and "$". In the order of the tables.
  [[nodiscard]] std::vector<Fit> fits(std::string_view line) const;

 private:
  struct Clause {
    Strings phrases;
    bool wanted = true;
  };
  // A phrase of a first clause, with the clauses after it.
  struct Anchor {
    std::uint64_t opening;
    std::string phrase;
    std::vector<Clause> clauses;
    std::size_t rank;
    const LogPattern* form;
  };

  PatternIndex();
  void add_wording(const std::string& wording, std::size_t rank, const LogPattern* form);
  [[nodiscard]] std::span<const Anchor> anchors_at(const char* text) const;

  std::vector<Anchor> anchors_;  // sorted by opening
  std::bitset<1U << 17U> hashed_openings_;
};

}  // namespace rdmadoctor
