#pragma once

#include <span>

#include "report/engine/match.hpp"

namespace rdmadoctor {

struct Interpretation {
  std::string_view meaning;
  std::string_view causes;        // finding ids between spaces, likeliest first
  std::string_view other_causes;  // between semicolons
  std::string_view command;       // what follows "rdmadoctor"
  MatchRole role = MatchRole::error;
};

// What else is read from a line.
enum class Reading {
  error_number,
  completion,  // a status, which gives the interpretation
  rejection,   // a reject reason, which may refine it
  nothing,     // no error: the line only outdates or pre-empts other forms
};

// One kind of message.
//
// A pattern is in lower case: wordings between ";", each of clauses between "&" that must all
// hold, each of phrases between "|" of which one must occur. A clause after "!" must not hold.
// "^" and "$" are the line's ends. FAILED stands for the usual words of failure. ALONE holds when
// the first clause's phrase is the whole message, after any prefix such as a time or rank.
// Lines are found by the phrases of the first clause, which need eight characters or more.
struct LogPattern {
  std::string_view id;
  std::string_view source;  // for "verbs." and "rdmacm." forms, unless the line names a program
  std::string_view pattern;
  Interpretation interpretation;
  Reading reading = Reading::error_number;
  int only_errno = 0;
  std::string_view outdated_by;  // dropped from a log that also has this form
};

// The first form that fits a line has it, in this order.
std::span<const LogPattern> completion_forms();
std::span<const LogPattern> program_forms();
std::span<const LogPattern> verbs_forms();
std::span<const LogPattern> rdmacm_forms();
std::span<const LogPattern> kernel_forms();
std::vector<const LogPattern*> all_forms();

// These two are also reached by the hex of a dump, which has no words to match.
inline constexpr std::string_view cqe_form_id = "mlx5.cqe";
inline constexpr std::string_view cqe_heading_form_id = "mlx5.cqe-heading";

inline constexpr std::string_view no_device_causes =
    "node.missing provider.missing device.none device.driver-missing netns.exclusive "
    "provider.mismatch";

}  // namespace rdmadoctor
