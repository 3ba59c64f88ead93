#pragma once

#include "report/engine/assessment.hpp"

namespace rdmadoctor {

using FaultFilter = std::function<bool(const Fault&)>;

// Turns the faults that bear on a question into findings. A fault that blocks ports is a failure
// when no port is left, and otherwise a warning, or a note if it looks intended.
std::vector<Finding> weigh(const Examination& exam, const FaultFilter& bears_on_question);

// By severity, then from the lowest layer up.
void sort_findings(std::vector<Finding>& findings);

}  // namespace rdmadoctor
