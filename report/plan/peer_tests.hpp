#pragma once

#include "report/rules/path/rails.hpp"

namespace rdmadoctor {

using RunTest = std::function<TestRecord(const TestPlan&)>;

// Why rdma_cm and rsockets are not tried on a rail; empty if they are.
std::string reason_to_skip_cm(const Examination& local, const Examination& remote,
                              const Rail& rail);

// Chooses each test of one rail by the results so far. It does no I/O: `run` does, and the rules
// judge the transcript afterwards.
void run_rail_tests(const Examination& local, const Examination& remote, const Rail& rail,
                    const RunTest& run);

}  // namespace rdmadoctor
