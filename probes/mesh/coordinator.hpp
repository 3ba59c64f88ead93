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
  double rail_timeout_s = 0;  // per rail, before a rank without a report counts as hung
  Deadline deadline = Deadline::never();
  // Returns nullopt when no more rounds are needed.
  std::function<std::optional<MeshRound>(const MeshRun&)> next_round;
  std::function<void(const std::string&)> show_progress = [](const std::string&) {};
};

// Runs on rank 0: waits for the ranks that `run` lists, orders their tests round by round, and
// sends them `bye`. `own_socket`, if open, is connected to rank 0's own member process.
void coordinate_mesh(const Listener& listener, Descriptor own_socket,
                     const CoordinatorSettings& settings, MeshRun& run);

}  // namespace rdmadoctor
