#include "report/logs/log_reader.hpp"

#include "report/logs/line_cleaning.hpp"
#include "report/logs/pattern_index.hpp"
#include "report/logs/text_decoder.hpp"

namespace rdmadoctor {
namespace {

// A longer line is read in windows of this size, which overlap so that no message is lost.
constexpr std::size_t longest_line = 16384;
constexpr std::size_t window_overlap = 512;
// Beyond this many matches, errors that differ only in their codes are counted together.
constexpr std::size_t most_matches = 100;
// Other ranks' lines may come between a dump's heading and its end.
constexpr std::uint64_t lines_for_dump = 32;

std::size_t find_or_end(std::string_view text, char letter) {
  return std::min(text.find(letter), text.size());
}

// Matches are shown in this order of their roles.
auto rank_of(const Match& match) {
  using enum MatchRole;
  static constexpr std::array order{error, warning, consequence, harmless};
  return std::ranges::find(order, match.role) - order.begin();
}

}  // namespace

// Every pattern is ASCII, so UTF-16 of either byte order matches once its NUL bytes are dropped.
void LogReader::feed(std::string_view bytes) {
  if (bytes.find('\0') == std::string_view::npos) {
    return split_lines(bytes);
  }
  std::string text(bytes);
  std::erase(text, '\0');
  split_lines(text);
}

void LogReader::split_lines(std::string_view text) {
  std::size_t feed = find_or_end(text, '\n');
  std::size_t carriage_return = find_or_end(text, '\r');
  std::size_t start = 0;
  while (feed != carriage_return) {
    const bool is_feed = feed < carriage_return;
    auto& end = is_feed ? feed : carriage_return;
    end_line(text.substr(start, end - start));
    ++(is_feed ? line_feeds_ : carriage_returns_);
    start = end + 1;
    end = start + find_or_end(text.substr(start), text[end]);
  }
  append_to_line(text.substr(start));
}

void LogReader::append_to_line(std::string_view part) {
  while (unfinished_line_.size() + part.size() > longest_line) {
    const auto room = longest_line - unfinished_line_.size();
    unfinished_line_ += part.substr(0, room);
    part.remove_prefix(room);
    // Ending at a space keeps status 12 from being read as 1.
    const auto space = unfinished_line_.rfind(' ');
    read_line(std::string_view(unfinished_line_)
                  .substr(0, space < longest_line - window_overlap ? longest_line : space));
    unfinished_line_.erase(0, longest_line - window_overlap);
  }
  unfinished_line_ += part;
}

void LogReader::end_line(std::string_view last_part) {
  if (unfinished_line_.empty() && last_part.size() <= longest_line) {
    read_line(last_part);
    return;
  }
  append_to_line(last_part);
  read_line(unfinished_line_);
  unfinished_line_.clear();
}

void LogReader::read_line(std::string_view line) {
  line = without_byte_order_mark(line);
  if (!needs_cleaning(line)) {
    read_clean_line(line);
    return;
  }
  clean_line(line, cleaned_);
  for (std::string_view rest = cleaned_; !rest.empty();) {
    const auto end = find_or_end(rest, '\n');
    read_clean_line(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
}

void LogReader::read_clean_line(std::string_view line) {
  if (lines_left_for_dump_ > 0 && !line.empty()) {
    --lines_left_for_dump_;
  }
  const bool has_phrase = PatternIndex::instance().may_match(line);
  const bool has_hex = may_hold_dump(line);
  if (!has_phrase && !has_hex) {
    return;
  }
  const auto text = single_spaced(line);
  if (const auto found = has_phrase ? match_line(text) : std::nullopt) {
    record(*found, text);
    if (found->pattern->shows == LogFact::cqe_dump_follows) {
      lines_left_for_dump_ = lines_for_dump;
    }
  }
  if (has_hex) {
    for (const auto& cqe :
         read_dumps(text, lines_left_for_dump_ > 0 || mentions(text, "cqe_dump"))) {
      record(match_of_cqe(cqe), text);
    }
  }
}

void LogReader::record(const LineMatch& found, std::string_view line) {
  auto* known =
      find_where(entries_, [&](const Entry& entry) { return entry.found.repeats(found); });
  if (known == nullptr && entries_.size() >= most_matches) {
    known = find_where(entries_, [&](const Entry& entry) { return entry.found.same_kind(found); });
  }
  if (known != nullptr) {
    ++known->match.count;
    return;
  }
  // Lines are numbered as grep numbers them, so a progress bar's carriage returns do not count,
  // unless they are all that the log has.
  const auto line_number = (line_feeds_ > 0 ? line_feeds_ : carriage_returns_) + 1;
  entries_.push_back({found, describe(found, line, line_number)});
}

std::vector<Match> LogReader::finish() {
  end_line({});
  std::vector<Match> matches;
  for (const auto& entry : entries_) {
    const LogFact fact = entry.found.pattern->dropped_by;
    const auto shows_it = [&](const Entry& other) { return other.found.pattern->shows == fact; };
    if (!entry.match.meaning.empty() &&
        (fact == LogFact::none || std::ranges::none_of(entries_, shows_it))) {
      matches.insert(std::ranges::upper_bound(matches, rank_of(entry.match), {}, rank_of),
                     entry.match);
    }
  }
  return matches;
}

std::vector<Match> read_log(std::string_view bytes) {
  LogReader reader;
  reader.feed(bytes);
  return reader.finish();
}

}  // namespace rdmadoctor
