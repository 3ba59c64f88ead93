#pragma once

#include "probes/facts/facts.hpp"
#include "probes/facts/options.hpp"

namespace rdmadoctor {

// The steps of `rxe setup` or `rxe remove`, none yet tried. A link that is already there needs
// none.
RxeChange plan_rxe_change(const Machine& machine, const Options& options);

// The steps that take back those of a setup that may have had an effect, last first.
std::vector<RxeStep> plan_undo(const RxeChange& change);

}  // namespace rdmadoctor
