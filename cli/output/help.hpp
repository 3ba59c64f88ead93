#pragma once

#include "cli/parsing/definitions.hpp"

// What --help shares with the man page and the completions.
namespace rdmadoctor {

// The definitions, and the two options that the parser answers by itself.
std::vector<OptionDefinition> documented_options();

// "peer ENDPOINT"
std::string usage_of(const CommandDefinition& definition);

}  // namespace rdmadoctor
