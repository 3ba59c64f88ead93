#pragma once

#include "report/engine/assessment.hpp"

// The parts of examine_links. docs/links.md states their thresholds.
namespace rdmadoctor {

void report_slow_links(Examination& exam);
void report_degraded_pcie(Examination& exam);
void report_degraded_bonds(Examination& exam);

void report_ipoib_down(Examination& exam);
void report_partitions(Examination& exam);
void report_zero_guids(Examination& exam);

void report_flapping(Examination& exam);
void report_link_errors(Examination& exam);

// Nothing for a software device or a port that is down, whose rates are placeholders.
std::optional<double> real_rate(const PortView& view);

// Says `what` to do about the cable, with a command that shows the first port's link.
Fix look_at_cable(const PortView& view, std::string what);

}  // namespace rdmadoctor
