#pragma once

#include "probes/facts/facts.hpp"
#include "report/engine/assessment.hpp"

namespace rdmadoctor {

// What a reader should know beside the verdict, above all what was not tested.
Strings notes_for(const Examination& exam, const Facts& facts);

}  // namespace rdmadoctor
