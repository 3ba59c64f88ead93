#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

namespace rdmadoctor {

class Page;
class ReportBuilder;
struct Facts;
struct Report;

// How one command's facts are judged and shown. Each is in a file of report/commands. The members
// that are references cannot be left out.
struct CommandReport {
  std::string_view name;
  void (&judge)(const Facts&, ReportBuilder&);
  // The command's own tables, which stand between the heading and the findings.
  void (&write_text)(Page&, const Report&);
  // The command's own top-level JSON fields.
  void (*add_json)(nlohmann::ordered_json&, const Report&) = nullptr;
  // For --from: whether one machine's facts, as another command gathered them, can answer this one.
  bool (*can_judge)(const Facts&) = nullptr;
  // Without --verbose, the text has no other checks than those with findings.
  bool lists_passed_checks = false;
  bool lists_skipped_checks = false;
  std::string_view recipes_heading;
};

}  // namespace rdmadoctor
