#include "probes/peer/exchange.hpp"

#include "probes/base/pack.hpp"
#include "probes/host/routes.hpp"
#include "probes/peer/limits.hpp"
#include "probes/peer/message.hpp"
#include "probes/system/worker.hpp"
#include "probes/traffic/pump.hpp"
#include "probes/traffic/rsocket_end.hpp"
#include "probes/traffic/surroundings.hpp"
#include "probes/traffic/test_end.hpp"

namespace rdmadoctor {
namespace {

// Both ends go through the same steps: swap cards, connect, say `go`, work, say `done`, verify, and
// say `clear` before anything is torn down. An end that fails says `done` at once.
class Exchange {
 public:
  Exchange(Channel& parent, const Message& order, Role role)
      : parent_(parent),
        number_(order.test),
        plan_(order.plan.value()),
        role_(role),
        card_(order.card),
        patience_(plan_.spec.patience_ms),
        other_knows_(role == Role::responder) {}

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
  void say(Message message) {
    message.test = number_;
    require(parent_.send(pack(message), Deadline::after(limits::silence)));
  }

  void hear(const std::string& frame) {
    const auto message = unpack<Message>(frame);
    if (message.test == number_) {
      card_ = message.card ? message.card : card_;
      tally_ = message.tally ? message.tally : tally_;
      heard_go_ |= message.type == MessageType::go;
      heard_clear_ |= message.type == MessageType::clear;
    }
  }

  void catch_up() {
    while (const auto frame = require(parent_.try_receive())) {
      hear(*frame);
    }
  }

  void stop_if_other_failed() const {
    if (tally_ && tally_->failed) {
      throw CallFailed("testing", ECANCELED, "the other end gave up first");
    }
  }

  template <class Heard>
  void await(Heard heard, Clock::duration limit) {
    announce_step("waiting for the other end");
    const auto deadline = Deadline::after(limit);
    while (!heard()) {
      stop_if_other_failed();
      if (deadline.passed()) {
        throw CallFailed("waiting for the other end", ETIMEDOUT);
      }
      show_alive();
      if (const auto frame = parent_.receive(deadline.within(Seconds(1)))) {
        hear(*frame);
      } else if (frame.error().error != ETIMEDOUT) {
        throw CallFailed(frame.error());
      }
    }
  }

  const Card& swap_cards(const Card& own) {
    if (role_ == Role::responder) {
      say({.type = MessageType::ready, .card = own});
    } else {
      say({.type = MessageType::test, .plan = plan_, .card = own});
      other_knows_ = true;
    }
    await([&] { return card_.has_value(); }, limits::turn);
    return card_.value();
  }

  void start_together() {
    say({MessageType::go});
    await([&] { return heard_go_; }, 2 * patience_);
  }

  void say_done(const Tally& tally) {
    if (other_knows_ && !std::exchange(said_done_, true)) {
      say({.type = MessageType::done, .tally = tally});
    }
  }

  void work(TestEnd& end, Waiting waiting) {
    Pump pump(end.activities(), waiting, parent_.fd());
    do {
      catch_up();
      stop_if_other_failed();
    } while (!pump.run_own_work(patience_));
    say_done(end.tally());
    const auto deadline = Deadline::after(Milliseconds(plan_.spec.duration_ms) + 3 * patience_);
    for (catch_up(); !tally_; catch_up()) {
      pump.answer(deadline);
    }
    if (!tally_->failed) {
      pump.drain([&] { return end.has_all(*tally_); }, end.time_for_stragglers());
    }
  }

  void run_queue_pairs(Waiting waiting) {
    std::optional<TestEnd> end;
    result_.failure = attempt([&] {
      end.emplace(plan_, role_, result_);
      end->begin_connecting(swap_cards(end->card()), parent_.fd());
      end->finish_connecting();
      start_together();
      work(*end, waiting);
    });
    say_done(end ? end->tally() : Tally{.failed = true});
    // Even after a failure, the other end's word shows whether our message reached it.
    if (end && result_.stage == Stage::run) {
      attempt([&] { await([&] { return tally_.has_value(); }, patience_); });
      end->conclude(tally_.value_or(Tally{.failed = true}));
    }
    wait_until_clear();
  }

  void run_rsocket() {
    result_.failure = attempt([&] {
      // Closing an rsocket can block on a dead path, so it is left to the end of the process.
      static std::optional<RsocketEnd> end;
      end.emplace(plan_, role_, result_);
      end->connect(swap_cards(end->card()), [&] {
        catch_up();
        stop_if_other_failed();
      });
      start_together();
      end->run();
    });
    say_done({.failed = result_.failed()});
    wait_until_clear();
  }

  // On iWARP one end's teardown flushes the other's queues, which would look like a failure there.
  void wait_until_clear() {
    if (other_knows_) {
      say({MessageType::clear});
    }
    if (!result_.failed()) {
      attempt([&] { await([&] { return heard_clear_; }, patience_); });
    }
  }

  Channel& parent_;
  std::uint32_t number_;
  TestPlan plan_;
  Role role_;
  std::optional<Card> card_;
  std::optional<Tally> tally_;
  Milliseconds patience_;
  bool other_knows_;
  bool said_done_ = false;
  bool heard_go_ = false;
  bool heard_clear_ = false;
  EndResult result_;
};

}  // namespace

void take_part_in_tests(Channel& parent, const Machine& machine, Role role) {
  Surroundings surroundings(machine);
  while (const auto frame = parent.receive(Deadline::never())) {
    const auto order = unpack<Message>(*frame);
    if (order.type != MessageType::test) {
      continue;
    }
    const TestSpec& spec = order.plan->spec;
    const PortAddress& own = order.plan->local;
    const PortAddress& other = order.plan->remote;
    surroundings.before(own);
    EndResult result = Exchange(parent, order, role).run(surroundings.way_to_wait(spec.kind));
    surroundings.after(result);
    if (result.failed() && spec.kind == TestKind::connect && own.ip && other.ip) {
      result.route = look_up_route_from(*own.ip, own.ifindex, *other.ip);
    }
    require(parent.send(
        pack(Message{.type = MessageType::outcome, .test = order.test, .result = result}),
        Deadline::after(limits::silence)));
  }
}

}  // namespace rdmadoctor
