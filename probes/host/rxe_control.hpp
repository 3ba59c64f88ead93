#pragma once

#include "probes/facts/facts.hpp"
#include "probes/system/deadline.hpp"

namespace rdmadoctor {

// The only code that changes the machine's configuration.
std::optional<Failure> perform(RxeAction action, const RxeChange& change, Deadline deadline);

}  // namespace rdmadoctor
