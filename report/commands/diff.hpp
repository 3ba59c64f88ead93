#pragma once

#include "report/engine/report.hpp"

namespace rdmadoctor {

struct NamedReport {
  std::string file;
  Report report;
};

// Its findings are the warnings and failures that only one of the two has.
Report compare(const NamedReport& a, const NamedReport& b, const Options& options);

}  // namespace rdmadoctor
