#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "report/plan/peer_tests.hpp"

namespace rdmadoctor {

// Tests each rail between two ranks: a connection, latency, and bandwidth each way. The `run`
// callback performs each test. If it throws, `report` has the rails that were finished.
void test_mesh_rails(const TwoEnds& ends, const PeerRun& partner, const RunTest& run,
                     PairReport& report);

// An upper bound on the time for one rail's tests, even if they fail.
double longest_rail_tests_s(const TrafficOptions& traffic);

}  // namespace rdmadoctor
