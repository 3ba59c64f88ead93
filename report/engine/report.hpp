#pragma once

#include "probes/facts/facts.hpp"
#include "probes/facts/options.hpp"
#include "report/engine/comparison.hpp"
#include "report/engine/inventory.hpp"
#include "report/engine/match.hpp"
#include "report/engine/mesh_summary.hpp"
#include "report/engine/test_result.hpp"
#include "report/rules/catalogue.hpp"

namespace rdmadoctor {

constexpr int schema_version = 1;
std::string_view tool_version();

RDMADOCTOR_ENUM(Status, ok, warn, fail, error);

RDMADOCTOR_ENUM(ErrorCode, usage, input, interrupted, timeout, system, inconclusive);

struct Error {
  ErrorCode code = ErrorCode::system;
  std::string message;
  RDMADOCTOR_FIELDS(code, message)
};

struct Report {
  Options options;
  std::optional<Error> error;
  std::string verdict;
  std::vector<Check> checks;
  std::vector<Finding> findings;  // the thing to fix first comes first
  Strings notes;
  Fixes recipes;  // what to do next, where nothing need be wrong
  std::vector<TestResult> tests;
  std::vector<DeviceEntry> devices;
  std::vector<CatalogueEntry> explanations;
  std::optional<std::vector<Match>> matches;  // when a log or a line was read
  std::optional<MeshSummary> mesh;
  std::optional<Comparison> comparison;
  std::optional<Facts> facts;
  bool silent = false;  // another process delivers the report, and this one only its exit status
  bool already_shown = false;  // as text, by a command that then ran for long

  [[nodiscard]] Status status() const;
  [[nodiscard]] int exit_status() const;
  // The first warning or failure that is not ignored.
  [[nodiscard]] const Finding* lead() const;
};

Report error_report(Options options, ErrorCode code, std::string message);

}  // namespace rdmadoctor
