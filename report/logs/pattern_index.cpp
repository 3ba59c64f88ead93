#include "report/logs/pattern_index.hpp"

#include <cstring>
#include <stdexcept>

namespace rdmadoctor {
namespace {

constexpr std::size_t opening_size = sizeof(std::uint64_t);
constexpr std::string_view failure_words = "fail|error|unable|cannot|couldn|could not";

// Eight characters, with the bit that tells the case of a letter set in each.
std::uint64_t opening_at(const char* text) {
  std::uint64_t opening = 0;
  std::memcpy(&opening, text, opening_size);
  return opening | 0x2020202020202020U;
}

std::size_t hash_of(std::uint64_t opening) {
  return (opening * 0x9e3779b97f4a7c15U) >> 47U;
}

// By its letters alone, since the line's case and spacing have not been evened out yet.
bool may_begin_with(std::string_view text, std::string_view phrase) {
  const auto is_letter = [](char it) { return (it | 0x20) >= 'a' && (it | 0x20) <= 'z'; };
  std::size_t at = 0;
  for (const char letter : phrase) {
    while (at < text.size() && !is_letter(text[at])) {
      ++at;
    }
    if (is_letter(letter) && (at == text.size() || (text[at] | 0x20) != letter)) {
      return false;
    }
    at += is_letter(letter) ? 1 : 0;
  }
  return true;
}

// Spaces around a clause are layout; those beside a "|" belong to the phrase.
Strings phrases_of(std::string_view clause) {
  Strings phrases;
  for (const auto& phrase : split(trim(clause), "|")) {
    append(phrases, phrase == "FAILED" ? split(failure_words, "|") : Strings{phrase});
  }
  return phrases;
}

bool stands_alone(std::string_view line, std::size_t start, std::size_t length) {
  constexpr std::array<std::string_view, 5> labels{"error", "warning", "info", "stdout", "stderr"};
  const auto before = trim(line.substr(1, start - 1));
  const auto word = before.substr(before.rfind(' ') + 1);
  const bool in_sentence =
      word.size() > 1 && !contains(labels, word) &&
      word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
  return !in_sentence &&
         line.find_first_not_of(" .!\"'},$", start + length) == std::string_view::npos;
}

}  // namespace

const PatternIndex& PatternIndex::instance() {
  static const PatternIndex index;
  return index;
}

PatternIndex::PatternIndex() {
  const auto forms = all_forms();
  for (std::size_t rank = 0; rank < forms.size(); ++rank) {
    for (const auto& wording : split(forms[rank]->pattern, ";")) {
      add_wording(wording, rank, forms[rank]);
    }
  }
  std::ranges::sort(anchors_, {}, &Anchor::opening);
}

void PatternIndex::add_wording(const std::string& wording, std::size_t rank,
                               const LogPattern* form) {
  const auto parts = split(wording, "&");
  std::vector<Clause> clauses;
  for (const auto& part : std::span(parts).subspan(1)) {
    const bool wanted = !trim(part).starts_with('!');
    clauses.push_back({phrases_of(trim(part).substr(wanted ? 0 : 1)), wanted});
  }
  for (const auto& phrase : phrases_of(parts[0])) {
    if (phrase.size() < opening_size) {
      throw std::logic_error("too short to find a line by: " + phrase);
    }
    anchors_.push_back({opening_at(phrase.data()), phrase, clauses, rank, form});
    hashed_openings_.set(hash_of(anchors_.back().opening));
  }
}

std::span<const PatternIndex::Anchor> PatternIndex::anchors_at(const char* text) const {
  return std::ranges::equal_range(anchors_, opening_at(text), {}, &Anchor::opening);
}

bool PatternIndex::may_match(std::string_view line) const {
  for (std::size_t at = 0; at + opening_size <= line.size(); ++at) {
    const auto begins_here = [&](const Anchor& it) {
      return may_begin_with(line.substr(at), it.phrase);
    };
    if (hashed_openings_[hash_of(opening_at(&line[at]))] &&
        std::ranges::any_of(anchors_at(&line[at]), begins_here)) {
      return true;
    }
  }
  return false;
}

std::vector<PatternIndex::Fit> PatternIndex::fits(std::string_view line) const {
  std::vector<std::pair<const Anchor*, std::size_t>> found;
  for (std::size_t at = 0; at + opening_size <= line.size(); ++at) {
    if (!hashed_openings_[hash_of(opening_at(&line[at]))]) {
      continue;
    }
    for (const Anchor& anchor : anchors_at(&line[at])) {
      const auto is_this = [&](const auto& earlier) { return earlier.first == &anchor; };
      if (line.substr(at).starts_with(anchor.phrase) && std::ranges::none_of(found, is_this)) {
        found.emplace_back(&anchor, at);
      }
    }
  }
  std::ranges::sort(found, {},
                    [](const auto& one) { return std::pair(one.first->rank, one.second); });

  std::vector<Fit> fitting;
  for (const auto& one : found) {
    const Anchor* anchor = one.first;
    const std::size_t position = one.second;
    const auto occurs = [&](const std::string& phrase) {
      return phrase == "ALONE" ? stands_alone(line, position, anchor->phrase.size())
                               : mentions(line, phrase);
    };
    const auto holds = [&](const Clause& clause) {
      return std::ranges::any_of(clause.phrases, occurs) == clause.wanted;
    };
    const bool known = !fitting.empty() && fitting.back().form == anchor->form;
    if (!known && std::ranges::all_of(anchor->clauses, holds)) {
      fitting.push_back({anchor->form, position});
    }
  }
  return fitting;
}

}  // namespace rdmadoctor
