#pragma once

#include <functional>

#include "cli/parsing/invocation.hpp"

namespace rdmadoctor {

// Gives the file's bytes to `take` until that returns false. Throws BadInput if it cannot be read.
void read_named_input(const std::string& path, Deadline deadline,
                      const std::function<bool(std::string_view)>& take);
// From --token-file or the environment; empty if there is none.
std::string read_secret(const Invocation& invocation);

}  // namespace rdmadoctor
