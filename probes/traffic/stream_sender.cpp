#include <endian.h>

#include "probes/traffic/pacing.hpp"
#include "probes/traffic/rings.hpp"
#include "probes/traffic/stream.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint64_t no_limit = ~std::uint64_t{0};

class Streamer final : public Activity {
 public:
  explicit Streamer(const ActivityParts& parts)
      : Activity(parts),
        spec_(station.spec()),
        remote_(parts.remote),
        limits_{station.layout().send_depth, spec_.depth != 0, SendRing::longest_list},
        pace_(choose_pace(0, {}, limits_)) {
    const bool needs_credit = station.on_iwarp() && spec_.op == Op::send;
    for (const Lane& lane : parts.lanes) {
      flows_.push_back(std::make_unique<Flow>(
          station, lane, remote_,
          spec_.op == Op::read ? SendRing::From::sinks : SendRing::From::sources));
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

  void conclude(const Tally& /*other*/) override {
    result.depth = pace_.window;
    if (spec_.op == Op::read && !unfinished) {
      verify_sinks(station, remote_.seed, result);
    }
  }

 private:
  enum class Phase { waiting, warm_up, timed, flushing };

  struct Flow {
    Flow(Station& station, const Lane& lane, const Card& remote, SendRing::From from)
        : ring(station, lane, remote, from), qp(lane.qp) {}
    SendRing ring;
    ibv_qp* qp;
    std::uint64_t posted = 0;
    std::uint64_t completed = 0;
    std::uint64_t credit = 0;
    bool asking_for_credit = false;
  };

  // A completion's id is its lane and the length of its list, which is 0 for a credit request.
  static std::uint64_t list_id(std::size_t lane, std::uint32_t count) {
    return lane << 32U | count;
  }

  void begin(Phase phase) {
    const bool timed = phase == Phase::timed;
    for (std::uint32_t slot = 0; slot < station.layout().slots; ++slot) {
      if (spec_.op == Op::read) {
        std::ranges::fill(station.sink(slot), std::byte{0});
      } else {
        fill_payload(station.source(slot), timed ? station.seed() : warm_up_seed(station.seed()));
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
    for (std::size_t lane = 0; lane < flows_.size(); ++lane) {
      Flow& flow = *flows_[lane];
      while (to_post_ > 0 && flow.posted - flow.completed + pace_.list <= pace_.window) {
        const auto count = static_cast<std::uint32_t>(
            std::min({std::uint64_t{pace_.list}, to_post_, flow.credit - flow.posted}));
        if (count == 0) {
          ask_for_credit(lane);
          break;
        }
        flow.ring.post(count, true, list_id(lane, count));
        flow.posted += count;
        in_flight_ += count;
        to_post_ -= count;
      }
    }
    return in_flight_ != before;
  }

  void ask_for_credit(std::size_t lane) {
    if (std::exchange(flows_[lane]->asking_for_credit, true)) {
      return;
    }
    auto copy = station.describe(
        std::as_writable_bytes(std::span(&credit_counter(station, flows_.size() + lane), 1)));
    ibv_send_wr read{.wr_id = list_id(lane, 0),
                     .sg_list = &copy,
                     .num_sge = 1,
                     .opcode = IBV_WR_RDMA_READ,
                     .send_flags = IBV_SEND_SIGNALED};
    read.wr.rdma = {remote_.buffer + lane * sizeof(std::uint64_t), remote_.rkey};
    ibv_send_wr* refused = nullptr;
    require("ibv_post_send", ibv_post_send(flows_[lane]->qp, &read, &refused));
  }

  bool reap() {
    std::uint64_t messages = 0;
    for (const ibv_wc& completion : completions().poll(Completions::sends)) {
      const auto lane = completion.wr_id >> 32U;
      const auto count = static_cast<std::uint32_t>(completion.wr_id);
      Flow& flow = *flows_[lane];
      flow.completed += count;
      messages += count;
      if (count == 0) {
        flow.credit = std::max(flow.credit, le64toh(credit_counter(station, flows_.size() + lane)));
        flow.asking_for_credit = false;
      }
    }
    if (messages > 0) {
      account(messages, Clock::now());
    } else if (phase_ == Phase::flushing && none_is_asking()) {
      finish_flush();
      return true;
    }
    return messages > 0;
  }

  [[nodiscard]] bool none_is_asking() const {
    return std::ranges::none_of(flows_, [](const auto& flow) { return flow->asking_for_credit; });
  }

  // On iWARP a completion means only that TCP has the data. A read returns once it has all arrived.
  void begin_flush() {
    phase_ = Phase::flushing;
    for (std::size_t lane = 0; lane < flows_.size(); ++lane) {
      ask_for_credit(lane);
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
      } else if (station.on_iwarp() && spec_.op != Op::read) {
        begin_flush();
      } else {
        unfinished = false;
      }
    }
  }

  const TestSpec& spec_;
  Card remote_;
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

std::unique_ptr<Activity> make_streamer(const ActivityParts& parts) {
  return std::make_unique<Streamer>(parts);
}

}  // namespace rdmadoctor
