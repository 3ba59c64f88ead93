#pragma once

#include "report/logs/line_match.hpp"

namespace rdmadoctor {

// Finds other programs' RDMA errors in a log of any size, fed in any chunks, in constant memory.
class LogReader {
 public:
  void feed(std::string_view bytes);
  // Returns the matches by role, then in the log's order. Call it once, after the last bytes.
  std::vector<Match> finish();

 private:
  struct Entry {
    LineMatch found;
    Match match;
  };

  void split_lines(std::string_view text);
  void append_to_line(std::string_view part);
  void end_line(std::string_view last_part);
  void read_line(std::string_view line);
  void read_clean_line(std::string_view line);
  void record(const LineMatch& found, std::string_view line);

  std::string unfinished_line_;
  std::string cleaned_;
  std::uint64_t line_feeds_ = 0;
  std::uint64_t carriage_returns_ = 0;
  std::uint64_t lines_left_for_dump_ = 0;
  std::vector<Entry> entries_;
};

// Reads a whole log that is already in memory.
std::vector<Match> read_log(std::string_view bytes);

}  // namespace rdmadoctor
