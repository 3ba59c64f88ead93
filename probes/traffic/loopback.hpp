#pragma once

#include <functional>

#include "probes/facts/machine.hpp"
#include "probes/facts/traffic.hpp"
#include "probes/system/deadline.hpp"

namespace rdmadoctor {

// Runs both ends of each test in a worker. A port whose test fails is not tested further.
std::vector<TestRecord> run_loopback_tests(const Machine& machine,
                                           const std::vector<TestPlan>& plans, Deadline deadline,
                                           const std::function<void(const TestPlan&)>& on_start);

}  // namespace rdmadoctor
