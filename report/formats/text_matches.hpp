#pragma once

#include "report/engine/match.hpp"
#include "report/formats/page.hpp"

namespace rdmadoctor {

// Writes the first match in full and the next few in brief. A verbose page gets all in full.
void write_matches(Page& page, const std::vector<Match>& matches);

}  // namespace rdmadoctor
