#include "report/engine/report.hpp"

namespace rdmadoctor {

std::string_view tool_version() {
  return RDMADOCTOR_VERSION;
}

Status Report::status() const {
  if (error) {
    return Status::error;
  }
  return answer_is_no ? Status::fail : lead() != nullptr ? Status::warn : Status::ok;
}

int Report::exit_status() const {
  if (error) {
    return error->code == ErrorCode::usage || error->code == ErrorCode::input ? 2 : 3;
  }
  return status() == Status::fail || (status() == Status::warn && options.strict) ? 1 : 0;
}

}  // namespace rdmadoctor
