#include "cli/commands/commands.hpp"

namespace rdmadoctor {

CommandSpec rxe_command() {
  return CommandSpec(rxe_report, "Can SoftRoCE be set up here, and is it usable?", {""}, {},
                     {option::inspection()}, inspecting({.softroce_only = true, .softroce = true}));
}

}  // namespace rdmadoctor
