#pragma once

#include "probes/facts/device.hpp"

namespace rdmadoctor {

// Adds what the output of `ibstat` or `ibv_devinfo -v` says, as an sosreport holds them in place
// of sysfs. Lines that make no sense are passed over.
void add_from_tool_output(std::string_view output, std::vector<Device>& devices);

}  // namespace rdmadoctor
