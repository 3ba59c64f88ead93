#pragma once

#include "report/engine/assessment.hpp"

namespace rdmadoctor {

// To verify takes one brief transfer, unless --min-bandwidth or --max-latency needs measurements.
enum class LoopbackGoal { verify, measure };

// The tests for every usable port.
std::vector<TestPlan> plan_loopback(const Assessment& host, LoopbackGoal goal);

}  // namespace rdmadoctor
