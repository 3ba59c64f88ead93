#pragma once

#include "tests/unit/support.hpp"

namespace rdmadoctor {

// A healthy machine, changed in one way, and all that must then be found.
struct Scenario {
  std::string findings;
  std::function<void(Facts&, Options&)> stage;

  [[nodiscard]] Report report() const;
};

std::vector<Scenario> local_scenarios();

}  // namespace rdmadoctor
