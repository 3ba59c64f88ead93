#pragma once

#include "probes/base/text.hpp"

// The parts of the manual that the build generates from the commands and the kinds of finding.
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
