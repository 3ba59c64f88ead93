#include "probes/peer/test_relay.hpp"

#include "probes/base/pack.hpp"
#include "probes/base/text.hpp"
#include "probes/peer/limits.hpp"
#include "probes/peer/test_worker.hpp"
#include "probes/system/wait.hpp"
#include "probes/traffic/test_environment.hpp"

namespace rdmadoctor {
namespace {

// This must exceed the worker's longest wait between two calls of report_progress.
constexpr auto worker_timeout = Seconds(7);
constexpr auto time_for_outcome = Seconds(25);
constexpr int most_messages_in_a_test = 16;

Message failure_notice(const Message& request) {
  return {.type = MessageType::done, .test = request.test, .tally = SendSummary{.failed = true}};
}

}  // namespace

struct TestRelay::Progress {
  const Message& request;
  bool peer_has_test;
  std::optional<EndResult> own;
  std::optional<EndResult> other;
  int messages = 0;
};

void TestRelay::record_worker_incident(const Failure& reason, Progress& progress) {
  Incident incident = worker_.value().stop_and_diagnose(reason);
  incident.subject = progress.request.plan.value().local.subject();
  progress.own = {.incident = incident};
  worker_.reset();
  if (progress.peer_has_test) {
    control_.send(failure_notice(progress.request));
  }
}

void TestRelay::receive_from_worker(Progress& progress) {
  while (!progress.own) {
    const auto frame = worker_.value().channel().try_receive();
    if (!frame || !*frame) {
      if (const auto reason = frame ? worker_->check_watchdog() : frame.error()) {
        record_worker_incident(*reason, progress);
      }
      return;
    }
    const auto message = unpack<Message>(**frame);
    progress.own = message.result;
    if (!progress.own) {
      control_.send(message);
      progress.peer_has_test = true;
    }
  }
}

void TestRelay::handle_peer_message(const Message& message, Progress& progress) {
  if (++progress.messages > most_messages_in_a_test) {
    throw CallFailed("receive", EPROTO, "too many messages in one test");
  }
  if (message.test != progress.request.test) {
    return;
  }
  const bool for_worker =
      contains(std::array{MessageType::go, MessageType::done, MessageType::clear}, message.type) ||
      (message.type == MessageType::ready && role_ == Role::initiator);
  if (message.type == MessageType::outcome) {
    progress.other = message.result;
  } else if (for_worker && !progress.own) {
    // A failed send is ignored, because receive_from_worker notices a dead worker.
    const Message relayed{.type = message.type,
                          .test = message.test,
                          .card = message.type == MessageType::ready ? message.card : std::nullopt,
                          .tally = message.tally};
    std::ignore = worker_.value().channel().send(pack(relayed), Deadline::after(Seconds(1)));
  }
}

void TestRelay::relay_until_done(Progress& progress, Deadline deadline,
                                 const std::function<void()>& on_wait) {
  while (!progress.own || (role_ == Role::initiator && progress.peer_has_test && !progress.other)) {
    if (deadline.passed()) {
      throw CallFailed("testing", ETIMEDOUT, "the test did not end in time");
    }
    const int worker_fd = progress.own ? -1 : worker_.value().channel().fd();
    if (const auto message = control_.receive(deadline.within(Milliseconds(500)), worker_fd)) {
      handle_peer_message(*message, progress);
      if (message->type == MessageType::wait && on_wait) {
        on_wait();
      }
    }
    receive_from_worker(progress);
    deadline = progress.own ? deadline.within(time_for_outcome) : deadline;
  }
}

// Killing the worker would leave the kernel to destroy queue pairs with packets in flight, which
// old SoftRoCE may not survive. So it first gets a moment to stop by itself.
void TestRelay::stop_worker(const Progress& progress) {
  const HeldInterrupts held;
  const auto deadline = Deadline::after(Milliseconds(500));

  if (worker_ && !progress.own &&
      worker_->channel().send(pack(failure_notice(progress.request)), deadline)) {
    auto frame = worker_->channel().receive(deadline);
    while (frame && !unpack<Message>(*frame).result) {
      frame = worker_->channel().receive(deadline);
    }
  }
  worker_.reset();
}

TestRecord TestRelay::run(const Message& request, Deadline deadline,
                          const std::function<void()>& on_wait) {
  const TestPlan& plan = request.plan.value();
  if (!worker_) {
    worker_.emplace([&](Channel& parent) { run_test_worker(parent, machine_, role_); });
  }
  worker_->start_watchdog(worker_timeout + Milliseconds(plan.spec.extra_time_ms()),
                          uverbs_sysfs_path(machine_, plan.local.device));
  std::ignore = worker_->channel().send(pack(request), Deadline::after(Seconds(1)));
  Progress progress{request, role_ == Role::responder};
  try {
    relay_until_done(progress, deadline, on_wait);
  } catch (const std::exception&) {
    stop_worker(progress);
    throw;
  }
  if (plan.spec.connect == Connect::rsocket) {
    worker_.reset();
  }
  return {plan, *progress.own, progress.other.value_or(EndResult{})};
}

}  // namespace rdmadoctor
