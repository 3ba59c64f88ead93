#pragma once

#include "report/finding.hpp"

namespace rdmadoctor {

// The `mesh` object of the JSON report.
struct MeshSummary {
  Strings bad_hosts;
  RDMADOCTOR_FIELDS(bad_hosts)
};

}  // namespace rdmadoctor
