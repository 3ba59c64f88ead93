#pragma once

#include <optional>

namespace rdmadoctor {

// What the command line says of this rank's place in the cluster.
struct MeshLaunch {
  std::optional<int> rank;
};

}  // namespace rdmadoctor
