#pragma once

#include "report/engine/assessment.hpp"
#include "report/engine/report.hpp"

namespace rdmadoctor {

// Given the findings: the verdict, what it does not cover, and what to do next. When nothing failed
// and yet nothing was shown to work, the report becomes an error.
void conclude(const Examination& exam, const Facts& facts, Report& report);

// A run that its time limit cut short has no verdict, unless something else had failed by then.
void withhold_verdict_if_cut_short(const Examination& exam, Report& report);

}  // namespace rdmadoctor
