#include "report/plan/loopback_plan.hpp"

#include "report/plan/test_specs.hpp"
#include "report/rules/host/limits.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint32_t transfer_size = 8192;        // more than one packet at any MTU
constexpr std::uint64_t check_memory = 512U << 10U;  // for each end; queues take the rest of 2 MiB
constexpr double seconds_per_test = 0.5;

std::vector<TestSpec> specs_for(const Options& options, LoopbackGoal goal, const SpecMaker& maker) {
  if (goal == LoopbackGoal::measure || options.min_bandwidth_gbit || options.max_latency_us) {
    return maker.measurements(seconds_per_test);
  }
  TestSpec transfer = maker.plain(TestKind::transfer, transfer_size);
  transfer.iterations = 2;
  return {transfer};
}

}  // namespace

std::vector<TestPlan> plan_loopback(const Assessment& host, LoopbackGoal goal) {
  const Options& options = host.options;
  if (options.no_traffic) {
    return {};
  }

  auto memory = memory_for_one_end(pinnable_bytes(host.machine) / 2, options.traffic);
  if (goal == LoopbackGoal::verify) {
    memory = std::min(memory, check_memory);
  }
  std::vector<TestPlan> plans;
  for (const PortView* view : host.usable_ports()) {
    const Gid* gid = chosen_gid(*view, options.traffic);
    if ((gid == nullptr && view->fabric == Fabric::roce) || is_limited_member(view)) {
      continue;
    }
    const auto address = address_of(*view, gid);
    if (!allows_mtu(address, options.traffic)) {
      continue;
    }
    for (const auto& spec :
         specs_for(options, goal, SpecMaker(options.traffic, address, address, memory))) {
      plans.push_back({spec, address, address});
    }
  }
  return plans;
}

std::optional<TestPlan> follow_up_of(const Assessment& host, const TestRecord& record) {
  const auto spec =
      record.plan.spec.qps == 1 ? with_more_queue_pairs(record, host, host.machine) : std::nullopt;
  return spec ? std::optional(TestPlan{*spec, record.plan.local, record.plan.remote})
              : std::nullopt;
}

}  // namespace rdmadoctor
