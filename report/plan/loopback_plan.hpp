#pragma once

#include "report/engine/assessment.hpp"

namespace rdmadoctor {

// To verify takes one brief transfer, unless --min-bandwidth or --max-latency needs measurements.
enum class LoopbackGoal { verify, measure };

// The tests for every usable port.
std::vector<TestPlan> plan_loopback(const Assessment& host, LoopbackGoal goal);

// The test to run as well, given this result.
std::optional<TestPlan> follow_up_of(const Assessment& host, const TestRecord& record);

}  // namespace rdmadoctor
