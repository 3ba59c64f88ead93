#pragma once

#include <functional>

#include "cli/parsing/invocation.hpp"
#include "probes/base/text.hpp"

// Every command and option, defined once for the parser and the help.
namespace rdmadoctor {

using Text = const std::string&;
using Setter = std::function<void(Invocation&, Text)>;

constexpr double a_day = 86400;

struct OptionDefinition {
  std::string name;
  std::string value;  // its placeholder; empty for a flag
  std::string help;
  std::vector<Command> commands;  // empty for all
  Setter set;

  [[nodiscard]] bool applies_to(Command command) const {
    return commands.empty() || contains(commands, command);
  }
};

struct CommandDefinition {
  Command command;
  std::string question;
  Strings examples;
  std::string argument;  // in brackets if it is optional
  Setter set_argument;
};

const std::vector<OptionDefinition>& option_definitions();
const std::vector<CommandDefinition>& command_definitions();

// Parts of those two lists.
std::vector<OptionDefinition> traffic_options();
CommandDefinition mesh_definition();
std::vector<OptionDefinition> mesh_options();

// Throws BadValue for options that contradict each other.
void check_consistency(const Invocation& invocation);

}  // namespace rdmadoctor
