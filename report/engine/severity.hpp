#pragma once

#include "report/engine/assessment.hpp"

namespace rdmadoctor {

// How much a fault matters to the question that a command asks.
RDMADOCTOR_ENUM(Relevance, none, at_most_note, at_most_warning, full);
using RelevanceOf = std::function<Relevance(const Fault&)>;

constexpr Relevance relevant_if(bool matters) {
  return matters ? Relevance::full : Relevance::none;
}

// The relevant faults of a machine, each with its annotations and its severity.
Findings findings_of(const Assessment& host, const RelevanceOf& relevance_of);
// For a fault of a path or a cluster, which blocks no port of one machine.
Finding network_finding(Fault fault, Side side);

}  // namespace rdmadoctor
