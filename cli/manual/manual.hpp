#pragma once

#include "probes/base/text.hpp"

// What is derived, while building, from the command definitions and the catalogue.
namespace rdmadoctor {

enum class Shell { posix, fish };

// The three arrays that a completion script reads; completions/README.md describes their rows.
std::string completion_tables(Shell shell);

std::string man_commands();
std::string man_options();
std::string man_findings();

// In Markdown, for docs/findings.md.
std::string findings_table();

}  // namespace rdmadoctor
