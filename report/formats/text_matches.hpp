#pragma once

#include "report/engine/match.hpp"
#include "report/formats/page.hpp"

namespace rdmadoctor {

// The first match in full and the next few in brief; all in full on a verbose page.
void write_matches(Page& page, const std::vector<Match>& matches);

}  // namespace rdmadoctor
