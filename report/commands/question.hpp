#pragma once

#include "probes/facts/facts.hpp"
#include "report/engine/severity.hpp"

namespace rdmadoctor {

// Each command reports on, and fails on, its own question.
struct Question {
  std::vector<Layer> layers;  // whose checks are listed even when they pass
  FaultFilter bears_on = [](const Fault&) { return true; };
  std::function<Severity(const Finding&)> worst_severity = [](const Finding&) {
    return Severity::fail;
  };
};

Question question_of(const Options& options, const Facts& facts);

// Whether `rxe setup` has a link to show, made now or before.
bool has_link_to_prove(const Options& options, const Facts& facts);

}  // namespace rdmadoctor
