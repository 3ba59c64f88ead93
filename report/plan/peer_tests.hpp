#pragma once

#include "report/rules/path/rails.hpp"

namespace rdmadoctor {

using RunTest = std::function<TestRecord(const TestPlan&)>;

// Chooses each test of one rail from the results so far. It does no I/O: the `run` callback
// performs each test, and the rules judge the records afterwards.
void run_rail_tests(const TwoEnds& ends, const PeerRun& peer, const Rail& rail, const RunTest& run);

}  // namespace rdmadoctor
