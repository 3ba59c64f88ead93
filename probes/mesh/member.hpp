#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "probes/peer/server.hpp"

namespace rdmadoctor {

struct MemberSettings {
  std::vector<Endpoint> coordinator;  // rank 0's addresses, tried in turn
  RankArrival arrival;
  std::optional<Machine> machine;  // lets rank 0 explain this rank's findings
  SessionSettings session;
  double join_timeout_s = default_join_timeout_s;
  Deadline deadline = Deadline::never();
  // Runs in a worker, and tests the rank at that endpoint with that secret.
  std::function<PairReport(const Endpoint&, const std::string&, Deadline)> test_partner;
};

// Runs on every rank: joins rank 0, serves the other ranks as `serve` does, and tests those that
// rank 0 names, until `bye`. On rank 0 itself, `own_socket` replaces the TCP connection. Throws a
// message for the user if it cannot join, or loses rank 0.
void run_mesh_member(const MemberSettings& settings, Descriptor own_socket = {});

}  // namespace rdmadoctor
