#include "probes/traffic/loopback.hpp"

#include <thread>

#include "probes/system/jobs.hpp"
#include "probes/traffic/pump.hpp"
#include "probes/traffic/rsocket_end.hpp"
#include "probes/traffic/surroundings.hpp"
#include "probes/traffic/test_end.hpp"

namespace rdmadoctor {
namespace {

void run_both_rsockets(TestRecord& record) {
  RsocketEnd near(record.plan, Role::initiator, record.local);
  RsocketEnd far(record.plan, Role::responder, record.remote);
  const std::jthread responder([&] {
    record.remote.failure = attempt([&] {
      far.connect(near.card());
      far.run();
    });
  });
  near.connect(far.card());
  near.run();
}

void run_both_ends(TestRecord& record, Waiting waiting) {
  if (record.plan.spec.connect == Connect::rsocket) {
    return run_both_rsockets(record);
  }
  TestEnd near(record.plan, Role::initiator, record.local);
  TestEnd far(record.plan, Role::responder, record.remote);
  near.begin_connecting(far.card());
  far.begin_connecting(near.card());
  near.finish_connecting();
  far.finish_connecting();
  auto activities = near.activities();
  append(activities, far.activities());
  Pump pump(activities, waiting);
  record.local.waiting = waiting;
  record.local.failure = attempt([&] {
    pump.run_own_work(Milliseconds(record.plan.spec.patience_ms));
    pump.drain([&] { return near.has_all(far.tally()) && far.has_all(near.tally()); },
               near.time_for_stragglers());
  });
  near.conclude(far.tally());
  far.conclude(near.tally());
}

class LoopbackWorker {
 public:
  explicit LoopbackWorker(const Machine& machine) : machine_(machine) {}

  std::optional<TestRecord> run(const TestPlan& plan) {
    if (contains(failed_ports_, plan.local.subject())) {
      return std::nullopt;
    }
    TestRecord record{plan};
    // A brief transfer measures nothing, so it neither reads counters nor spins.
    Surroundings* surroundings = nullptr;
    if (plan.spec.kind != TestKind::transfer) {
      surroundings = surroundings_ ? &*surroundings_ : &surroundings_.emplace(machine_);
      surroundings->before(plan.local);
    }
    const Waiting waiting =
        surroundings != nullptr ? surroundings->way_to_wait(plan.spec.kind) : Waiting::sleep;
    if (auto failure = attempt([&] { run_both_ends(record, waiting); })) {
      record.local.failure = std::move(failure);
    }
    if (surroundings != nullptr) {
      surroundings->after(record.local);
    }
    if (!record.passed()) {
      failed_ports_.push_back(plan.local.subject());
    }
    return record;
  }

 private:
  const Machine& machine_;
  std::optional<Surroundings> surroundings_;
  Strings failed_ports_;
};

}  // namespace

std::vector<TestRecord> run_loopback_tests(const Machine& machine,
                                           const std::vector<TestPlan>& plans, Deadline deadline,
                                           const std::function<void(const TestPlan&)>& on_start) {
  std::vector<Job> jobs;
  jobs.reserve(plans.size());
  for (const auto& plan : plans) {
    jobs.push_back({.subject = plan.local.subject(),
                    .group = plan.local.device,
                    .device_path = presence_path(machine, plan.local.device)});
  }
  LoopbackWorker worker(machine);
  const auto outcomes = run_jobs(
      jobs, deadline, [&](std::size_t at) { return worker.run(plans[at]); },
      [&](std::size_t at) { on_start(plans[at]); });
  std::vector<TestRecord> records;
  for (std::size_t at = 0; at < plans.size(); ++at) {
    if (!outcomes[at]) {
      records.push_back({plans[at], {.incident = outcomes[at].error()}, {}});
    } else if (const auto& record = *outcomes[at]) {
      records.push_back(*record);
    }
  }
  return records;
}

}  // namespace rdmadoctor
