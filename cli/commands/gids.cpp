#include "cli/commands/commands.hpp"

namespace rdmadoctor {

CommandSpec gids_command() {
  return CommandSpec(
      gids_report, "Which GIDs work from here, and which would NCCL, UCX and perftest pick?", {""},
      {}, {option::inspection(), option::root()}, inspecting({.all_gids = true}));
}

}  // namespace rdmadoctor
