#pragma once

#include "report/logs/patterns.hpp"

namespace rdmadoctor {

struct CompletionStatus {
  int number;  // of ibv_wc_status
  int mlx5_syndrome;
  std::string_view name;
  std::string_view words;
  Interpretation interpretation;
};

const std::vector<CompletionStatus>& completion_statuses();
const CompletionStatus* status_numbered(std::int64_t number);
const CompletionStatus* status_of_syndrome(std::int64_t syndrome);
// mlx5 reports this status for a syndrome that has no status of its own.
const CompletionStatus& general_error();

struct RejectReason {
  int number;
  std::string_view words;
  Interpretation interpretation;  // if it has no meaning, the pattern's own applies
};

const RejectReason* reject_reason(std::int64_t number);

// Returns an empty name for an opcode that is not known.
std::string_view mlx5_opcode_name(unsigned opcode);

}  // namespace rdmadoctor
