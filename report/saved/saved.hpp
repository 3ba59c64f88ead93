#pragma once

#include "report/engine/report.hpp"

namespace rdmadoctor {

constexpr std::size_t largest_saved_report = 256U << 20U;

struct SavedReport {
  std::string tool_version;
  Options options;
  Facts facts;
};

// A JSON report of this or any earlier release, in UTF-8 or UTF-16. The error says why not.
tl::expected<SavedReport, std::string> read_saved_report(std::string_view bytes);

// The saved options, with the question and the expectations that are given now.
tl::expected<Options, std::string> options_for_rejudging(const SavedReport& saved,
                                                         const Options& given, bool command_given);

// Facts from a file may contradict each other, as those of a probe never do.
tl::expected<Report, std::string> judge_saved(Facts facts, const Options& options);

}  // namespace rdmadoctor
