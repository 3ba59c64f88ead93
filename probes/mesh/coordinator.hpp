#pragma once

#include <functional>

#include "probes/facts/mesh_exchange.hpp"
#include "probes/peer/tcp.hpp"

namespace rdmadoctor {

struct CoordinatorSettings {
  std::string secret;
  std::string release;
  std::string job;
  double join_timeout_s = default_join_timeout_s;
  double seconds_for_a_rail = 0;  // after which a rank that has not reported counts as hung
  Deadline deadline = Deadline::never();
  // Nothing when all is known.
  std::function<std::optional<MeshRound>(const MeshRun&)> next_round;
  std::function<void(const std::string&)> show_progress = [](const std::string&) {};
};

// Rank 0's work: waits for the ranks that `run` lists, has them test each other round by round, and
// dismisses them. `own_line`, if open, leads to rank 0's own tester.
void coordinate_mesh(const Listener& listener, Descriptor own_socket,
                     const CoordinatorSettings& settings, MeshRun& run);

}  // namespace rdmadoctor
