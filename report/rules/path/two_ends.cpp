#include "report/rules/path/two_ends.hpp"

#include "report/rules/host/limits.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

Assessment assess_end(const Machine& machine, const Options& options,
                      std::span<const TestRecord> tests, PortAddress TestPlan::* port,
                      EndResult TestRecord::* end) {
  MachineView view(machine, options);
  bool failed_here = false;
  for (const auto& record : tests) {
    view.add_test_end(record.plan.spec, record.plan.*port, record.*end);
    failed_here |= (record.*end).failed();
  }
  // A fault that stopped a test is a failure, even if other ports are usable.
  return assess(std::move(view), [&](const Assessment& host, Results& out) {
    for (const Fault& fault : host.first_faults()) {
      if (failed_here &&
          fault.is_any_of({&kinds::probe_timeout, &kinds::run_timed_out, &kinds::probe_crashed,
                           &kinds::cgroup_limit, &kinds::device_removed})) {
        out.annotations.push_back({.fault = &fault, .makes_failure = true});
      }
    }
  });
}

// Our options, such as --device, do not apply to the peer.
const Options no_options;

}  // namespace

TwoEnds::TwoEnds(const Machine& ours, const Options& options, const Machine& theirs,
                 std::span<const TestRecord> tests)
    : local(assess_end(ours, options, tests, &TestPlan::local, &TestRecord::local)),
      remote(assess_end(theirs, no_options, tests, &TestPlan::remote, &TestRecord::remote)) {}

bool TwoEnds::is_one_ends_fault(const TestRecord& record) const {
  const auto at = [&](const Machine& machine, const PortAddress& port, const EndResult& end) {
    return memlock_too_low_for_rsocket(machine, record.plan.spec) || end.incident ||
           (end.failure && is_due_to_limits(machine, port.device, *end.failure));
  };
  return at(local.machine, record.plan.local, record.local) ||
         at(remote.machine, record.plan.remote, record.remote);
}

Relevance relevance_to_path(const Fault& fault) {
  return relevant_if(fault.kind == &kinds::gid_index_option ||
                     !(fault.is_in({Layer::environment}) || fault.kind == &kinds::fabric_no_verbs));
}

bool memlock_too_low_for_rsocket(const Machine& machine, const TestSpec& spec) {
  return spec.connect == Connect::rsocket && pinnable_bytes(machine) < workable_memlock;
}

}  // namespace rdmadoctor
