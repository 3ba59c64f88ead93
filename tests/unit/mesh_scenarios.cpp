#include "tests/unit/scenarios.hpp"

namespace rdmadoctor {

std::vector<Scenario> mesh_scenarios() {
  return {};
}

}  // namespace rdmadoctor
