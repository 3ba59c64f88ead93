#pragma once

#include "probes/facts/options.hpp"
#include "probes/host/host_survey.hpp"
#include "probes/system/deadline.hpp"

namespace rdmadoctor {

// The machine as another process sees it; `outside` is how we see it. None of that process's code
// is run, and no traffic is sent. The error is why it cannot be looked at.
Result<Machine> survey_process(int pid, const Machine& outside, const Options& options,
                               SurveyScope scope, Deadline deadline);

// What a copied tree, an unpacked sosreport or an image holds. Nothing else is read.
Result<Machine> survey_snapshot(const std::string& directory, Deadline deadline);

}  // namespace rdmadoctor
