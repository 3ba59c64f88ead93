#include "cli/commands/commands.hpp"

namespace rdmadoctor {

CommandSpec devices_command() {
  return CommandSpec(devices_report, "Which devices are there, and are they usable from here?",
                     {""}, {}, {option::inspection(), option::root()}, inspecting({}));
}

}  // namespace rdmadoctor
