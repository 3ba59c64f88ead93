#pragma once

#include "report/logs/codes.hpp"
#include "report/logs/cqe_dump.hpp"

namespace rdmadoctor {

// What one line says, as codes: cheap enough for a log that repeats it a million times.
struct LineMatch {
  const LogPattern* form = nullptr;
  std::string_view source;
  const CompletionStatus* status = nullptr;
  std::optional<std::int64_t> vendor_code;
  std::optional<std::int64_t> reject_reason;
  int error_number = 0;
  std::optional<ErrorCqe> cqe;
  std::size_t position = 0;
  bool debug_level = false;  // logged as a detail, by a library that tries and carries on

  [[nodiscard]] const Interpretation& interpretation() const;
  [[nodiscard]] MatchRole role() const;
  // Whether it is the same error, perhaps from another rank or queue pair.
  [[nodiscard]] bool repeats(const LineMatch& other) const;
};

// For a single-spaced line.
std::optional<LineMatch> match_line(std::string_view line);
LineMatch match_of_cqe(const ErrorCqe& cqe);

Match describe(const LineMatch& found, std::string_view line, std::uint64_t line_number);

}  // namespace rdmadoctor
