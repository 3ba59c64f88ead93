#include "cli/commands/commands.hpp"

namespace rdmadoctor {

CommandSpec devices_command() {
  return CommandSpec(
      devices_report, "Which devices are there, and are they usable from here?", {""}, {},
      {option::device(), option::pid(), option::root(), option::from_and_redact()}, inspecting({}));
}

}  // namespace rdmadoctor
