#pragma once

#include "report/engine/report.hpp"

namespace rdmadoctor {

// Something about a machine that `diff` compares. What always differs, such as names, addresses,
// LIDs and counters, is left out, and so is what a report does not know.
struct Property {
  std::string subject;  // empty for the whole machine
  std::string what;
  std::string value;
  bool matters = true;
  std::optional<double> figure;  // a measurement, which varies by itself
};

std::vector<Property> properties_of(const Report& report);

}  // namespace rdmadoctor
