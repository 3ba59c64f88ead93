#pragma once

#include "cli/parsing/command_spec.hpp"

namespace rdmadoctor {

struct CommandLine {
  const CommandSpec* command;
  Invocation invocation;  // as far as it was understood, so that an error comes in the right format
  std::string error;
  bool wants_help = false;
  bool wants_version = false;
};

// The first command is the default. The options store their values in the commands, too.
CommandLine parse_command_line(const CommandSpecs& commands, Strings arguments);

}  // namespace rdmadoctor
