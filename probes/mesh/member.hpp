#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "probes/peer/server.hpp"

namespace rdmadoctor {

struct MemberSettings {
  std::vector<Endpoint> coordinator;  // its addresses, of which any may do
  RankArrival arrival;
  std::optional<Machine> machine;  // for rank 0 to explain this rank's findings by
  SessionSettings session;
  double join_timeout_s = default_join_timeout_s;
  Deadline deadline = Deadline::never();
  // Runs in a worker: tests the rank that serves there, with that secret.
  std::function<PairReport(const Endpoint&, const std::string&, Deadline)> test_partner;
};

// Any rank's work: joins rank 0, serves the other ranks as `serve` would, and tests those that it
// is told to, until it is dismissed. Rank 0's own tester has `own_line` instead of calling. Throws,
// with a message for the user, if it cannot join or loses rank 0.
void take_part_in_mesh(const MemberSettings& settings, Descriptor own_socket = {});

}  // namespace rdmadoctor
