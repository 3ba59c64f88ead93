#pragma once

#include "probes/facts/facts.hpp"
#include "probes/facts/options.hpp"

namespace rdmadoctor {

// The steps of `rxe setup`. There are none if the interface already has a link.
RxeChange plan_rxe_setup(const Machine& machine, const Options& options);

// The steps that undo every step of a setup that may have had an effect, in reverse order.
std::vector<RxeStep> plan_undo(const RxeChange& change);

}  // namespace rdmadoctor
