#include "cli/commands.hpp"
#include "cli/definitions.hpp"
#include "report/mesh/judge_mesh.hpp"

namespace rdmadoctor {

CommandDefinition mesh_definition() {
  return {Command::mesh, "Which host, port or pair of this cluster is bad?", {""}};
}

std::vector<OptionDefinition> mesh_options() {
  return {};
}

Report run_mesh(const Invocation& invocation) {
  return judge_mesh({}, invocation.options);
}

}  // namespace rdmadoctor
