#include "report/engine/report.hpp"

namespace rdmadoctor {

std::string_view tool_version() {
  return RDMADOCTOR_VERSION;
}

const Finding* Report::lead() const {
  return find_where(findings,
                    [](const Finding& it) { return !it.ignored && it.severity != Severity::info; });
}

Status Report::status() const {
  if (error) {
    return Status::error;
  }
  if (lead() == nullptr) {
    return Status::ok;
  }
  return lead()->severity == Severity::fail ? Status::fail : Status::warn;
}

int Report::exit_status() const {
  if (error) {
    return error->code == ErrorCode::usage || error->code == ErrorCode::input ? 2 : 3;
  }
  return status() == Status::fail || (status() == Status::warn && options.strict) ? 1 : 0;
}

Report error_report(Options options, ErrorCode code, std::string message) {
  return {.options = std::move(options), .error = Error{code, std::move(message)}};
}

}  // namespace rdmadoctor
