#pragma once

#include "report/report.hpp"

namespace rdmadoctor {

Report judge_mesh(Facts facts, const Options& options);

}  // namespace rdmadoctor
