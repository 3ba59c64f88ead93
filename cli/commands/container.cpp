#include "cli/commands/commands.hpp"

namespace rdmadoctor {

CommandSpec container_command() {
  return CommandSpec(container_report,
                     "Is RDMA exposed here, and what is the least that a container needs?", {""},
                     {}, {option::inspection()}, inspecting({}));
}

}  // namespace rdmadoctor
