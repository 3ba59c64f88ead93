#pragma once

#include "cli/parsing/invocation.hpp"
#include "report/engine/report.hpp"
#include "report/saved/saved.hpp"

namespace rdmadoctor {

// These throw BadInput, which names the file.
std::string read_report_file(const std::string& path, Deadline deadline);
SavedReport load_report(const std::string& path, std::string bytes);
Report judge_file(const std::string& path, SavedReport saved, bool redact);
// Any command with --from.
Report judge_saved_report(std::string bytes, const Invocation& invocation);

}  // namespace rdmadoctor
