#pragma once

#include "probes/facts/machine.hpp"

namespace rdmadoctor {

struct MeshOptions {
  std::optional<int> rounds;
  RDMADOCTOR_FIELDS(rounds)
};

struct MeshRun {
  int size = 0;
  RDMADOCTOR_FIELDS(size)
};

}  // namespace rdmadoctor
