#pragma once

#include "report/engine/assessment.hpp"

namespace rdmadoctor {

// The ports that --expect-ports counts, and that --expect-rate applies to.
PortList ports_that_count(const Assessment& host);

}  // namespace rdmadoctor
