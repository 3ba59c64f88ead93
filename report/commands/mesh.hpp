#pragma once

#include "report/engine/report.hpp"

namespace rdmadoctor {

// What `judge` does for `mesh`. Throws std::runtime_error for facts that contradict each other.
Report judge_mesh(Facts facts, const Options& options);

}  // namespace rdmadoctor
