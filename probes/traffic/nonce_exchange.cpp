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
        qp_(context.qps[0].qp),
        remote_(context.remote),
        nonce_(random_bytes(resources.spec().size)) {
    std::memcpy(resources.source(0).data(), nonce_.data(), nonce_.size());
    result.received = 0;
    unfinished = true;
  }

  bool advance() override {
    if (!std::exchange(posted_, true)) {
      if (resources.spec().empty_first) {
        post_empty_messages();
      }
      const std::uint32_t copies = resources.spec().transport == Transport::ud ? 3 : 1;
      sends_.post(copies, true, 0);
      return true;
    }
    bool progressed = false;
    if (received_nonce_.empty() && nonce_has_arrived()) {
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
  // NCCL and rsockets send these. RC delivers in order, so the nonce arrives only if they do.
  void post_empty_messages() {
    ibv_send_wr send{.opcode = IBV_WR_SEND};
    ibv_send_wr write{.next = &send, .opcode = IBV_WR_RDMA_WRITE_WITH_IMM};
    write.wr.rdma = {remote_.buffer, remote_.rkey};
    ibv_send_wr* bad_wr = nullptr;
    require(Call::ibv_post_send, ibv_post_send(qp_, &write, &bad_wr));
  }

  bool nonce_has_arrived() {
    arrivals_ += completions().poll(Completions::receives).size();
    return arrivals_ > (resources.spec().empty_first ? 2 : 0);
  }

  SendRing sends_;
  ReceiveRing receives_;
  ibv_qp* qp_;
  ConnectionInfo remote_;
  std::size_t arrivals_ = 0;
  std::string nonce_;
  std::string received_nonce_;
  bool posted_ = false;
};

}  // namespace

std::unique_ptr<Activity> make_nonce_exchange(const ActivityContext& context) {
  return std::make_unique<NonceExchange>(context);
}

}  // namespace rdmadoctor
