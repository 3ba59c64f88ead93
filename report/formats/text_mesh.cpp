#include "report/formats/text_parts.hpp"

namespace rdmadoctor {

void write_mesh(Page& /*page*/, const Report& /*report*/, const MeshSummary& /*mesh*/) {}

}  // namespace rdmadoctor
