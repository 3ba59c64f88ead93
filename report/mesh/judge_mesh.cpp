#include "report/mesh/judge_mesh.hpp"

namespace rdmadoctor {

Report judge_mesh(Facts /*facts*/, const Options& options) {
  return error_report(options, ErrorCode::usage, "mesh is not built yet");
}

}  // namespace rdmadoctor
