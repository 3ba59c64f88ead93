#include <endian.h>

#include <atomic>

#include "probes/traffic/rings.hpp"
#include "probes/traffic/stream.hpp"

namespace rdmadoctor {
namespace {

// The target of a stream or of reads. Only sends give it anything to do while the test runs.
class StreamSink final : public Activity {
 public:
  explicit StreamSink(const ActivityContext& context)
      : Activity(context), seed_(context.remote.seed) {
    if (op() == Op::read) {
      for (std::uint32_t slot = 0; slot < resources.layout().slots; ++slot) {
        fill_payload(resources.source(slot), resources.seed());
      }
    } else if (op() == Op::send) {
      for (const ConnectedQp& connected : context.qps) {
        rings_.push_back(std::make_unique<ReceiveRing>(resources, connected, rings_.size()));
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

  [[nodiscard]] bool has_all(const SendSummary& other) const override {
    return result.received.value_or(other.sent) >= other.sent;
  }

  void conclude(const SendSummary& other) override {
    if (op() != Op::read && !other.failed && !result.failed()) {
      verify_sinks(resources, seed_, result);
    }
  }

 private:
  [[nodiscard]] Op op() const { return resources.spec().op; }

  void publish_credits() {
    for (std::size_t qp_index = 0; resources.on_iwarp() && qp_index < rings_.size(); ++qp_index) {
      std::atomic_ref(credit_counter(resources, qp_index)) = htole64(rings_[qp_index]->posted());
    }
  }

  std::uint32_t seed_;
  std::vector<std::unique_ptr<ReceiveRing>> rings_;
};

}  // namespace

std::unique_ptr<Activity> make_stream_sink(const ActivityContext& context) {
  return std::make_unique<StreamSink>(context);
}

}  // namespace rdmadoctor
