#pragma once

#include "report/engine/report.hpp"
#include "report/formats/page.hpp"

// The parts of the text report that belong to one command.
namespace rdmadoctor {

void write_devices(Page& page, const Report& report);
void write_links(Page& page, const Report& report);
void write_gids(Page& page, const Report& report);
void write_softroce(Page& page, const Report& report);
void write_container(Page& page, const Machine& machine);
void write_lookup(Page& page, const AddressLookup& lookup);
void write_rxe_change(Page& page, const Report& report, const RxeChange& change);
void write_mesh(Page& page, const Report& report, const MeshSummary& mesh);
void write_comparison(Page& page, const Comparison& comparison);
void write_tests(Page& page, const Report& report);
void write_explanations(Page& page, const Report& report);

}  // namespace rdmadoctor
