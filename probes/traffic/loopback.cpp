#include "probes/traffic/loopback.hpp"

#include <thread>

#include "probes/system/jobs.hpp"
#include "probes/traffic/poll_loop.hpp"
#include "probes/traffic/rsocket_end.hpp"
#include "probes/traffic/test_end.hpp"
#include "probes/traffic/test_environment.hpp"

namespace rdmadoctor {
namespace {

void run_both_rsockets(TestRecord& record) {
  RsocketEnd initiator(record.plan, Role::initiator, record.local);
  RsocketEnd responder(record.plan, Role::responder, record.remote);
  const std::jthread responder_thread([&] {
    record.remote.failure = attempt([&] {
      responder.connect(initiator.connection_info());
      responder.run();
    });
  });
  initiator.connect(responder.connection_info());
  initiator.run();
}

void run_both_ends(TestRecord& record, Waiting waiting,
                   const PollLoop::CountPackets& count_packets) {
  if (record.plan.spec.connect == Connect::rsocket) {
    return run_both_rsockets(record);
  }
  TestEnd initiator(record.plan, Role::initiator, record.local);
  TestEnd responder(record.plan, Role::responder, record.remote);
  initiator.begin_connecting(responder.connection_info());
  responder.begin_connecting(initiator.connection_info());
  initiator.finish_connecting();
  responder.finish_connecting();
  auto activities = initiator.activities();
  append(activities, responder.activities());
  PollLoop loop(activities, waiting, count_packets);
  record.local.waiting = waiting;
  record.local.failure = attempt([&] {
    loop.run_own_work(record.plan.spec);
    const auto all_arrived = [&] {
      return initiator.has_all(responder.send_summary()) &&
             responder.has_all(initiator.send_summary());
    };
    loop.drain(all_arrived, initiator.drain_timeout());
  });
  initiator.conclude(responder.send_summary());
  responder.conclude(initiator.send_summary());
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
    const bool measures = plan.spec.kind != TestKind::transfer;
    if (measures) {
      (environment_ ? *environment_ : environment_.emplace(machine_)).begin_test(plan.local);
    }
    const auto waiting = measures ? environment_->choose_waiting(plan.spec.kind) : Waiting::sleep;
    const auto count_packets = [&] { return measures ? environment_->count_packets() : 0; };
    if (auto failure = attempt([&] { run_both_ends(record, waiting, count_packets); })) {
      record.local.failure = std::move(failure);
    }
    if (measures) {
      environment_->end_test(record.local);
    }
    if (!record.passed()) {
      failed_ports_.push_back(plan.local.subject());
    }
    return record;
  }

 private:
  const Machine& machine_;
  std::optional<TestEnvironment> environment_;
  Strings failed_ports_;
};

}  // namespace

std::vector<TestRecord> run_loopback_tests(const Machine& machine,
                                           const std::vector<TestPlan>& plans, Deadline deadline,
                                           const std::function<void(const TestPlan&)>& on_start) {
  const auto jobs = transformed(plans, [&](const auto& plan) {
    return Job{.subject = plan.local.subject(),
               .group = plan.local.device,
               .limit = step_limit + Milliseconds(plan.spec.extra_time_ms()),
               .device_path = uverbs_sysfs_path(machine, plan.local.device)};
  });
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
