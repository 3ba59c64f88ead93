#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "report/plan/peer_tests.hpp"

namespace rdmadoctor {

// A short ladder on each rail between two ranks: a connection, latency, and bandwidth each way. It
// does no I/O: `run` does. If that throws, `report` has the rails that were finished.
void test_mesh_rails(const UntestedEnds& ends, const PeerRun& partner, const RunTest& run,
                     PairReport& report);

// Longer than one rail's tests can take, failures included.
double longest_rail_tests_s(const TrafficOptions& traffic);

}  // namespace rdmadoctor
