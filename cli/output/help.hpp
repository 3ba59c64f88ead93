#pragma once

#include "cli/parsing/command_spec.hpp"

namespace rdmadoctor {

std::string program_help(const CommandSpecs& commands);
std::string command_help(const CommandSpec& command);
// Adds the two options that the parser itself answers. The man page and completions list them too.
OptionList with_help_and_version(OptionList options);

}  // namespace rdmadoctor
