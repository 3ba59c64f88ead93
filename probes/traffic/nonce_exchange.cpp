#include <cstring>

#include "probes/system/random.hpp"
#include "probes/traffic/activity.hpp"
#include "probes/traffic/rings.hpp"

namespace rdmadoctor {
namespace {

// Each end sends a nonce over RDMA, and the other end echoes it over the control connection. That
// tests each direction separately, and proves that the RDMA address belongs to the other end.
class NonceExchange final : public Activity {
 public:
  explicit NonceExchange(const ActivityContext& context)
      : Activity(context),
        sends_(resources, context.qps[0], context.remote, SendRing::From::sources),
        receives_(resources, context.qps[0], 0),
        nonce_(random_bytes(resources.spec().size)) {
    std::memcpy(resources.source(0).data(), nonce_.data(), nonce_.size());
    result.received = 0;
    unfinished = true;
  }

  bool advance() override {
    if (!std::exchange(posted_, true)) {
      const std::uint32_t copies = resources.spec().transport == Transport::ud ? 3 : 1;
      sends_.post(copies, true, 0);
      return true;
    }
    bool progressed = false;
    if (received_nonce_.empty() && !completions().poll(Completions::receives).empty()) {
      const auto arrived = resources.sink(0);
      received_nonce_ = to_hex({reinterpret_cast<const char*>(arrived.data()), arrived.size()});
      result.received = 1;
      progressed = true;
    }
    if (!completions().poll(Completions::sends).empty()) {
      result.sent = 1;
      progressed = true;
    }
    unfinished = received_nonce_.empty() || result.sent == 0;
    return progressed;
  }

  [[nodiscard]] Awaits awaits() const override {
    return unfinished ? Awaits::both : Awaits::nothing;
  }
  [[nodiscard]] std::string received_nonce() const override { return received_nonce_; }

  void conclude(const SendSummary& other) override {
    if (!other.heard.empty()) {
      ++(other.heard == to_hex(nonce_) ? result.intact : result.corrupt);
    }
  }

 private:
  SendRing sends_;
  ReceiveRing receives_;
  std::string nonce_;
  std::string received_nonce_;
  bool posted_ = false;
};

}  // namespace

std::unique_ptr<Activity> make_nonce_exchange(const ActivityContext& context) {
  return std::make_unique<NonceExchange>(context);
}

}  // namespace rdmadoctor
