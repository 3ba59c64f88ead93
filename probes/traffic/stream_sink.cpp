#include <endian.h>

#include <atomic>

#include "probes/traffic/rings.hpp"
#include "probes/traffic/stream.hpp"

namespace rdmadoctor {
namespace {

// The target of a stream or of reads. Only sends give it anything to do while the test runs.
class Sink final : public Activity {
 public:
  explicit Sink(const ActivityParts& parts) : Activity(parts), seed_(parts.remote.seed) {
    if (op() == Op::read) {
      for (std::uint32_t slot = 0; slot < station.layout().slots; ++slot) {
        fill_payload(station.source(slot), station.seed());
      }
    } else if (op() == Op::send) {
      for (const Lane& lane : parts.lanes) {
        rings_.push_back(std::make_unique<ReceiveRing>(station, lane, rings_.size()));
      }
      publish_credits();
      result.received = 0;
    }
  }

  bool advance() override {
    if (rings_.empty()) {
      return false;
    }
    const auto arrived = completions().poll(Completions::receives);
    const auto length = rings_[0]->length();
    for (const ibv_wc& completion : arrived) {
      result.corrupt += completion.byte_len != length ? 1 : 0;
      rings_[completion.wr_id]->consumed_one();
    }
    if (!arrived.empty()) {
      result.received = result.received.value_or(0) + arrived.size();
      publish_credits();
    }
    return !arrived.empty();
  }

  [[nodiscard]] Awaits awaits() const override {
    return rings_.empty() ? Awaits::nothing : Awaits::receives;
  }

  [[nodiscard]] bool has_all(const Tally& other) const override {
    return result.received.value_or(other.sent) >= other.sent;
  }

  void conclude(const Tally& other) override {
    if (op() != Op::read && !other.failed && !result.failed()) {
      verify_sinks(station, seed_, result);
    }
  }

 private:
  [[nodiscard]] Op op() const { return station.spec().op; }

  void publish_credits() {
    for (std::size_t lane = 0; station.on_iwarp() && lane < rings_.size(); ++lane) {
      std::atomic_ref(credit_counter(station, lane)) = htole64(rings_[lane]->posted());
    }
  }

  std::uint32_t seed_;
  std::vector<std::unique_ptr<ReceiveRing>> rings_;
};

}  // namespace

std::unique_ptr<Activity> make_sink(const ActivityParts& parts) {
  return std::make_unique<Sink>(parts);
}

}  // namespace rdmadoctor
