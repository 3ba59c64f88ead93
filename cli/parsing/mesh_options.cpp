#include "cli/parsing/definitions.hpp"
#include "cli/parsing/values.hpp"
#include "probes/peer/limits.hpp"

namespace rdmadoctor {
namespace {

MeshOptions& mesh_options_in(Invocation& invocation) {
  auto& options = invocation.options.mesh;
  return options ? *options : options.emplace();
}

std::uint32_t parse_rank_count(const std::string& text, std::uint32_t least) {
  return static_cast<std::uint32_t>(parse_count(text, least, limits::ranks));
}

}  // namespace

CommandDefinition mesh_definition() {
  return {Command::mesh,
          "Which host, port or pair of this cluster is bad?",
          {"", "--json --output mesh.json", "--rank 3 --ranks 8 --coordinator node1"}};
}

std::vector<OptionDefinition> mesh_options() {
  const std::vector only_mesh{Command::mesh};
  return {
      {"--rounds", "N", "partners for each rank; by default all up to 16 ranks, and 4 beyond",
       only_mesh,
       [](Invocation& it, Text text) { mesh_options_in(it).rounds = parse_rank_count(text, 1); }},
      {"--all-pairs", "", "test every pair, however many ranks there are", only_mesh,
       [](Invocation& it, Text) { mesh_options_in(it).all_pairs = true; }},
      {"--join-timeout", "SECONDS", "how long the ranks wait for each other; 60 by default",
       only_mesh,
       [](Invocation& it, Text text) {
         mesh_options_in(it).join_timeout_s = parse_positive(text, a_day);
       }},
      {"--rank", "N", "this one's number, from 0; by default, what the launcher says", only_mesh,
       [](Invocation& it, Text text) { it.launch.rank = parse_rank_count(text, 0); }},
      {"--ranks", "N", "how many there are; by default, what the launcher says", only_mesh,
       [](Invocation& it, Text text) { it.launch.size = parse_rank_count(text, 1); }},
      {"--coordinator", "ENDPOINT", "where rank 0 runs; by default, what the launcher says",
       only_mesh, [](Invocation& it, Text text) { it.launch.coordinator = endpoint_from(text); }},
      {"--coordinator-port", "N",
       "rank 0's TCP port, 18600 by default; every rank also listens on the next", only_mesh,
       [](Invocation& it, Text text) {
         it.launch.port = static_cast<std::uint16_t>(parse_count(text, 1, 65535));
       }},
      {"--node-name", "NAME",
       "this host's name in the report; by default, the scheduler's or its own", only_mesh,
       [](Invocation& it, Text text) { it.launch.node_name = text; }},
  };
}

}  // namespace rdmadoctor
