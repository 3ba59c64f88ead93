#include "probes/peer/test_worker.hpp"

#include "probes/base/pack.hpp"
#include "probes/host/roce_sockets.hpp"
#include "probes/host/routes.hpp"
#include "probes/peer/limits.hpp"
#include "probes/peer/message.hpp"
#include "probes/system/worker.hpp"
#include "probes/traffic/poll_loop.hpp"
#include "probes/traffic/rsocket_end.hpp"
#include "probes/traffic/test_end.hpp"
#include "probes/traffic/test_environment.hpp"

namespace rdmadoctor {
namespace {

// Both ends take the same steps: exchange ConnectionInfo, connect, send `go`, move data, send
// `done`, verify, and send `clear` before any teardown. An end that fails sends `done` at once.
class TestRun {
 public:
  TestRun(Channel& parent, const Message& request, Role role, TestEnvironment& environment)
      : parent_(parent),
        environment_(environment),
        number_(request.test),
        plan_(request.plan.value()),
        role_(role),
        remote_info_(request.card),
        timeout_(plan_.spec.patience_ms),
        peer_has_test_(role == Role::responder) {}

  EndResult run(Waiting waiting) {
    result_.waiting = waiting;
    if (plan_.spec.connect == Connect::rsocket) {
      run_rsocket();
    } else {
      run_queue_pairs(waiting);
    }
    return result_;
  }

 private:
  void send_message(Message message) {
    message.test = number_;
    require(parent_.send(pack(message), Deadline::after(limits::idle_timeout)));
  }

  void handle_frame(const std::string& frame) {
    const auto message = unpack<Message>(frame);
    if (message.test == number_) {
      remote_info_ = message.card ? message.card : remote_info_;
      remote_summary_ = message.tally ? message.tally : remote_summary_;
      received_go_ |= message.type == MessageType::go;
      received_clear_ |= message.type == MessageType::clear;
    }
  }

  void receive_pending() {
    while (const auto frame = require(parent_.try_receive())) {
      handle_frame(*frame);
    }
  }

  void stop_if_other_failed() const {
    if (remote_summary_ && remote_summary_->failed) {
      throw CallFailed("testing", ECANCELED, "the other end gave up first");
    }
  }

  template <class Condition>
  void await(Condition condition, Clock::duration limit) {
    announce_step("waiting for the other end");
    const auto deadline = Deadline::after(limit);
    while (!condition()) {
      stop_if_other_failed();
      if (deadline.passed()) {
        throw CallFailed("waiting for the other end", ETIMEDOUT);
      }
      report_progress();
      if (const auto frame = parent_.receive(deadline.within(Seconds(1)))) {
        handle_frame(*frame);
      } else if (frame.error().error != ETIMEDOUT) {
        throw CallFailed(frame.error());
      }
    }
  }

  const ConnectionInfo& exchange_connection_info(const ConnectionInfo& own) {
    if (role_ == Role::responder) {
      send_message({.type = MessageType::ready, .card = own});
    } else {
      send_message({.type = MessageType::test, .plan = plan_, .card = own});
      peer_has_test_ = true;
    }
    await([&] { return remote_info_.has_value(); }, limits::turn);
    return remote_info_.value();
  }

  void start_together() {
    send_message({MessageType::go});
    await([&] { return received_go_; }, 2 * timeout_);
  }

  void send_done(const SendSummary& summary) {
    if (peer_has_test_ && !std::exchange(sent_done_, true)) {
      send_message({.type = MessageType::done, .tally = summary});
    }
  }

  void work(TestEnd& end, Waiting waiting) {
    PollLoop loop(
        end.activities(), waiting, [&] { return environment_.count_packets(); }, parent_.fd());
    do {
      receive_pending();
      stop_if_other_failed();
    } while (!loop.run_own_work(plan_.spec));
    send_done(end.send_summary());
    const auto deadline = Deadline::after(
        Milliseconds(plan_.spec.duration_ms + plan_.spec.extra_time_ms()) + 3 * timeout_);
    for (receive_pending(); !remote_summary_; receive_pending()) {
      loop.respond(deadline);
    }
    if (!remote_summary_->failed) {
      loop.drain([&] { return end.has_all(*remote_summary_); }, end.drain_timeout());
    }
  }

  void run_queue_pairs(Waiting waiting) {
    std::optional<TestEnd> end;
    result_.failure = attempt([&] {
      end.emplace(plan_, role_, result_);
      end->begin_connecting(exchange_connection_info(end->connection_info()), parent_.fd());
      end->finish_connecting();
      start_together();
      work(*end, waiting);
    });
    send_done(end ? end->send_summary() : SendSummary{.failed = true});
    // Even after a failure, the other end's summary shows whether our message reached it.
    if (end && result_.stage == Stage::run) {
      attempt([&] { await([&] { return remote_summary_.has_value(); }, timeout_); });
      end->conclude(remote_summary_.value_or(SendSummary{.failed = true}));
    }
    wait_until_clear();
  }

  void run_rsocket() {
    result_.failure = attempt([&] {
      // Closing an rsocket can block on a dead path, so it is left to the end of the process.
      static std::optional<RsocketEnd> end;
      end.emplace(plan_, role_, result_);
      end->connect(exchange_connection_info(end->connection_info()), [&] {
        receive_pending();
        stop_if_other_failed();
      });
      start_together();
      end->run();
    });
    send_done({.failed = result_.failed()});
    wait_until_clear();
  }

  // On iWARP one end's teardown flushes the other's queues, which would look like a failure there.
  void wait_until_clear() {
    if (peer_has_test_) {
      send_message({MessageType::clear});
    }
    if (!result_.failed()) {
      attempt([&] { await([&] { return received_clear_; }, timeout_); });
    }
  }

  Channel& parent_;
  TestEnvironment& environment_;
  std::uint32_t number_;
  TestPlan plan_;
  Role role_;
  std::optional<ConnectionInfo> remote_info_;
  std::optional<SendSummary> remote_summary_;
  Milliseconds timeout_;
  bool peer_has_test_;
  bool sent_done_ = false;
  bool received_go_ = false;
  bool received_clear_ = false;
  EndResult result_;
};

// Whether packets for the other end can leave this machine. InfiniBand's verbs use no IP route.
void examine_way_out(const TestPlan& plan, EndResult& result) {
  const auto& [spec, own, other] = plan;
  const bool uses_ip = own.fabric != Fabric::infiniband || spec.connect != Connect::verbs;
  if (spec.kind != TestKind::connect || !uses_ip || !own.ip || !other.ip) {
    return;
  }
  result.route = look_up_route_from(*own.ip, own.ifindex, *other.ip);
  result.output_filtered = own.software && own.fabric == Fabric::roce &&
                           firewall_refuses_roce({*own.ip, 0, own.ifindex}, *other.ip, spec.tclass);
}

}  // namespace

void run_test_worker(Channel& parent, const Machine& machine, Role role) {
  TestEnvironment environment(machine);
  while (const auto frame = parent.receive(Deadline::never())) {
    const auto request = unpack<Message>(*frame);
    if (request.type != MessageType::test) {
      continue;
    }
    const TestPlan& plan = request.plan.value();
    environment.begin_test(plan.local);
    EndResult result =
        TestRun(parent, request, role, environment).run(environment.choose_waiting(plan.spec.kind));
    environment.end_test(result);
    if (result.failed()) {
      result.port_state = environment.port_state();
      examine_way_out(plan, result);
    }
    require(parent.send(
        pack(Message{.type = MessageType::outcome, .test = request.test, .result = result}),
        Deadline::after(limits::idle_timeout)));
  }
}

}  // namespace rdmadoctor
