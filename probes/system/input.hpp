#pragma once

#include <functional>

#include "probes/system/deadline.hpp"
#include "probes/system/result.hpp"

namespace rdmadoctor {

// Reads a file or a pipe that the user named, or standard input for "-", piece by piece. It stops
// at the end, or when `take` returns false.
Result<> read_input(const std::string& path, Deadline deadline,
                    const std::function<bool(std::string_view)>& take);

}  // namespace rdmadoctor
