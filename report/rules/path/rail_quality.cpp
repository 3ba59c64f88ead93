#include "report/rules/path/rail_results.hpp"

namespace rdmadoctor {
namespace {

class QualityRules : RailResults {
 public:
  using RailResults::RailResults;

  [[nodiscard]] Records measurements(bool retests) const {
    Records found = records_;
    std::erase_if(found, [&](const TestRecord* it) {
      return it->plan.spec.retest != retests || it->plan.spec.kind < TestKind::latency;
    });
    return found;
  }

  bool report_loss() {
    const auto first = loss_in(measurements(false));
    const auto again = loss_in(measurements(true));
    if (!first || !again) {
      return false;
    }
    Fixes fixes{{"network",
                 "find the hop that drops: compare the drop and error counters of the interfaces "
                 "and switch ports",
                 {"ip -s link show dev " + netdev_name(true)}}};
    if (!rail_.local.software && rail_.local.fabric == Fabric::roce) {
      fixes.push_back({"network",
                       "RoCE needs PFC or ECN on its traffic class; try the class that has them "
                       "with --tclass"});
    }
    add("path.loss", Impact::warning, "packets are lost between " + between_,
        {fmt::format("{} in {} packets, and {} in {} on a retest", counted(first->events, "error"),
                     first->packets, again->events, again->packets),
         "counted here: " + counters_text(first->local),
         "counted there: " + counters_text(first->remote)},
        fixes);
    return true;
  }

  void report_stalls() {
    const auto retests = measurements(true);
    const auto* found = find_where(retests, [&](const TestRecord* it) {
      return stall_in(*it) && std::ranges::any_of(measurements(false), [](auto* first) {
               return stall_in(*first).has_value();
             });
    });
    if (found == nullptr) {
      return;
    }
    const TestRecord& record = **found;
    const Stall stall = stall_in(record).value();
    Strings evidence{fmt::format(
        "{}: a gap of {:.0f} ms between completions, against the usual {}; this was the retest",
        test_name(record.plan.spec), stall.gap_ms, microseconds_text(stall.usual_ms * 1000))};
    Fixes fixes;
    for (const bool here : {true, false}) {
      if (const auto throttled = (here ? record.local : record.remote).throttled_us.value_or(0);
          throttled > 0) {
        evidence.push_back(fmt::format("the CPU quota {} throttled the test for {} ms",
                                       here ? "here" : "on the peer", throttled / 1000));
        fixes.push_back({here ? "host" : "peer",
                         "raise or remove the CPU limit: docker's --cpus, a pod's limits.cpu, or "
                         "systemd's CPUQuota"});
      }
    }
    if (fixes.empty()) {
      evidence.emplace_back("no CPU quota throttled either end");
      fixes.push_back({"both ends",
                       "look for busy or stolen CPUs, and for pause frames",
                       {"vmstat 1 5", "ethtool -S " + netdev_name(true) + " | grep pause"}});
    }
    add("path.stalls", Impact::warning, "transfers stall between " + between_, evidence, fixes);
  }
};

}  // namespace

// Loss causes pauses of its own.
void report_loss_or_stalls(TwoEnds& ends, const Rail& rail) {
  if (QualityRules rules(ends, rail); !rules.report_loss()) {
    rules.report_stalls();
  }
}

}  // namespace rdmadoctor
