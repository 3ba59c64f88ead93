#pragma once

#include "probes/facts/facts.hpp"
#include "probes/facts/options.hpp"

namespace rdmadoctor {

constexpr std::size_t largest_saved_report = 256U << 20U;

struct SavedReport {
  std::string tool_version;
  Options options;
  Facts facts;
};

// A JSON report of this or any earlier release, in UTF-8 or UTF-16. The error says why not.
tl::expected<SavedReport, std::string> read_saved_report(std::string_view bytes);

}  // namespace rdmadoctor
