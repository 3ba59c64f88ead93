#include <endian.h>

#include "probes/traffic/pacing.hpp"
#include "probes/traffic/rings.hpp"
#include "probes/traffic/stream.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint64_t no_limit = ~std::uint64_t{0};

class StreamSender final : public Activity {
 public:
  explicit StreamSender(const ActivityContext& context)
      : Activity(context),
        spec_(resources.spec()),
        remote_(context.remote),
        limits_{resources.layout().send_depth, spec_.depth != 0, SendRing::longest_list,
                spec_.size},
        pace_(choose_pace(0, {}, limits_)) {
    const bool needs_credit = resources.on_iwarp() && spec_.op == Op::send;
    for (const ConnectedQp& connected : context.qps) {
      flows_.push_back(std::make_unique<Flow>(
          resources, connected, remote_,
          spec_.op == Op::read ? SendRing::From::sinks : SendRing::From::sources, flows_.size()));
      flows_.back()->credit = needs_credit ? 0 : no_limit;
    }
    unfinished = true;
  }

  bool advance() override {
    if (phase_ == Phase::waiting) {
      begin(warm_up_time(spec_) > Clock::duration() ? Phase::warm_up : Phase::timed);
    }
    const bool reaped = unfinished && reap();
    return (to_post_ > 0 && post()) || reaped;
  }

  [[nodiscard]] Awaits awaits() const override {
    return unfinished ? Awaits::sends : Awaits::nothing;
  }

  void conclude(const SendSummary& /*other*/) override {
    result.depth = pace_.window;
    if (spec_.op == Op::read && !unfinished) {
      verify_sinks(resources, remote_.seed, result);
    }
  }

 private:
  enum class Phase { waiting, warm_up, timed, flushing };

  struct Flow {
    Flow(TestResources& resources, const ConnectedQp& connected, const ConnectionInfo& remote,
         SendRing::From from, std::size_t qp_index)
        : ring(resources, connected, remote, from, list_id(qp_index, 1)), qp(connected.qp) {}
    SendRing ring;
    ibv_qp* qp;
    std::uint64_t posted = 0;
    std::uint64_t completed = 0;
    std::uint64_t credit = 0;
    bool credit_read_pending = false;
  };

  // A wr_id holds the QP's index and the length of the posted list, which is 0 for a credit read.
  static std::uint64_t list_id(std::size_t qp_index, std::uint32_t count) {
    return qp_index << 32U | count;
  }

  void begin(Phase phase) {
    const bool timed = phase == Phase::timed;
    for (std::uint32_t slot = 0; slot < resources.layout().slots; ++slot) {
      if (spec_.op == Op::read) {
        std::ranges::fill(resources.sink(slot), std::byte{0});
      } else {
        fill_payload(resources.source(slot),
                     timed ? resources.seed() : warm_up_seed(resources.seed()));
      }
    }
    phase_ = phase;
    completed_ = 0;
    retune_at_ = timed ? std::max<std::uint64_t>(result.sent, 1) : 1;
    to_post_ = timed && spec_.iterations != 0 ? spec_.iterations : no_limit;
    began_ = last_completion_ = Clock::now();
    stop_at_ = began_ + (timed ? Milliseconds(spec_.duration_ms) : warm_up_time(spec_));
    stop_at_ = timed && spec_.duration_ms == 0 ? Clock::time_point::max() : stop_at_;
  }

  bool post() {
    const auto before = in_flight_;
    for (std::size_t qp_index = 0; qp_index < flows_.size(); ++qp_index) {
      Flow& flow = *flows_[qp_index];
      while (to_post_ > 0 && flow.posted - flow.completed + pace_.list <= pace_.window) {
        const auto count = static_cast<std::uint32_t>(
            std::min({std::uint64_t{pace_.list}, to_post_, flow.credit - flow.posted}));
        if (count == 0) {
          post_credit_read(qp_index);
          break;
        }
        flow.ring.post(count, true, list_id(qp_index, flow.ring.signals_all() ? 1 : count));
        flow.posted += count;
        in_flight_ += count;
        to_post_ -= count;
      }
    }
    return in_flight_ != before;
  }

  void post_credit_read(std::size_t qp_index) {
    if (std::exchange(flows_[qp_index]->credit_read_pending, true)) {
      return;
    }
    auto copy = resources.sge_for(
        std::as_writable_bytes(std::span(&credit_counter(resources, flows_.size() + qp_index), 1)));
    ibv_send_wr read{.wr_id = list_id(qp_index, 0),
                     .sg_list = &copy,
                     .num_sge = 1,
                     .opcode = IBV_WR_RDMA_READ,
                     .send_flags = IBV_SEND_SIGNALED};
    read.wr.rdma = {remote_.buffer + qp_index * sizeof(std::uint64_t), remote_.rkey};
    ibv_send_wr* bad_wr = nullptr;
    require(Call::ibv_post_send, ibv_post_send(flows_[qp_index]->qp, &read, &bad_wr));
  }

  bool reap() {
    std::uint64_t messages = 0;
    for (const ibv_wc& completion : completions().poll(Completions::sends)) {
      const auto qp_index = completion.wr_id >> 32U;
      const auto count = static_cast<std::uint32_t>(completion.wr_id);
      Flow& flow = *flows_[qp_index];
      flow.completed += count;
      messages += count;
      if (count == 0) {
        flow.credit =
            std::max(flow.credit, le64toh(credit_counter(resources, flows_.size() + qp_index)));
        flow.credit_read_pending = false;
      }
    }
    if (messages > 0) {
      account(messages, Clock::now());
    } else if (phase_ == Phase::flushing && no_credit_read_pending()) {
      finish_flush();
      return true;
    }
    return messages > 0;
  }

  [[nodiscard]] bool no_credit_read_pending() const {
    return std::ranges::none_of(flows_, [](const auto& flow) { return flow->credit_read_pending; });
  }

  // On iWARP a completion means only that TCP has the data. A read returns once it has all arrived.
  void begin_flush() {
    phase_ = Phase::flushing;
    for (std::size_t qp_index = 0; qp_index < flows_.size(); ++qp_index) {
      post_credit_read(qp_index);
    }
  }

  void finish_flush() {
    result.elapsed_ns = nanoseconds_in(Clock::now() - began_);
    unfinished = false;
  }

  void account(std::uint64_t messages, Clock::time_point now) {
    in_flight_ -= messages;
    completed_ += messages;
    result.sent += messages;
    if (completed_ >= retune_at_) {
      retune_at_ = 2 * completed_;
      pace_ = choose_pace(completed_ / flows_.size(), now - began_, limits_);
    }
    if (phase_ == Phase::timed) {
      result.timed = completed_;
      result.elapsed_ns = nanoseconds_in(now - began_);
      result.longest_gap_ns =
          std::max(result.longest_gap_ns, nanoseconds_in(now - last_completion_));
    }
    last_completion_ = now;
    to_post_ = now >= stop_at_ ? 0 : to_post_;
    if (to_post_ == 0 && in_flight_ == 0) {
      if (phase_ == Phase::warm_up) {
        begin(Phase::timed);
      } else if (resources.on_iwarp() && spec_.op != Op::read) {
        begin_flush();
      } else {
        unfinished = false;
      }
    }
  }

  const TestSpec& spec_;
  ConnectionInfo remote_;
  PaceLimits limits_;
  Pace pace_;
  std::vector<std::unique_ptr<Flow>> flows_;
  Phase phase_ = Phase::waiting;
  std::uint64_t to_post_ = 0;
  std::uint64_t in_flight_ = 0;
  std::uint64_t completed_ = 0;
  std::uint64_t retune_at_ = 0;
  Clock::time_point began_;
  Clock::time_point stop_at_;
  Clock::time_point last_completion_;
};

}  // namespace

std::unique_ptr<Activity> make_stream_sender(const ActivityContext& context) {
  return std::make_unique<StreamSender>(context);
}

}  // namespace rdmadoctor
