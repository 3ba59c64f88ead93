#pragma once

#include "probes/facts/machine.hpp"
#include "probes/facts/options.hpp"

namespace rdmadoctor {

// For each usable port: measurements for `loopback` or an expectation, otherwise a brief transfer.
std::vector<TestPlan> plan_loopback(const Machine& machine, const Options& options);

}  // namespace rdmadoctor
