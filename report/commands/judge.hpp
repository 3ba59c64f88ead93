#pragma once

#include "report/engine/report.hpp"

namespace rdmadoctor {

// The answer to the command's question. The same facts and options always give the same report.
Report judge(Facts facts, const Options& options);

// What `judge` does for `peer`.
Report judge_peer(Facts facts, const Options& options);

}  // namespace rdmadoctor
