#pragma once

#include "cli/parsing/invocation.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {

struct CommandLine {
  Invocation invocation;  // as far as it was understood, so that an error comes in the right format
  std::string error;
  std::string reply;  // to --help or --version
};

CommandLine parse_command_line(Strings arguments);

// For one command, or for the program.
std::string help_text(std::optional<Command> command);

}  // namespace rdmadoctor
