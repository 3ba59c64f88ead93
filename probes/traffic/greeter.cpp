#include <cstring>

#include "probes/system/random.hpp"
#include "probes/traffic/activity.hpp"
#include "probes/traffic/rings.hpp"

namespace rdmadoctor {
namespace {

// Each end sends a secret over RDMA and learns over the control channel whether it arrived. That
// shows each direction apart, and proves that the address is the other end's own.
class Greeter final : public Activity {
 public:
  explicit Greeter(const ActivityParts& parts)
      : Activity(parts),
        sends_(station, parts.lanes[0], parts.remote, SendRing::From::sources),
        receives_(station, parts.lanes[0], 0),
        secret_(random_bytes(station.spec().size)) {
    std::memcpy(station.source(0).data(), secret_.data(), secret_.size());
    result.received = 0;
    unfinished = true;
  }

  bool advance() override {
    if (!std::exchange(posted_, true)) {
      const std::uint32_t copies = station.spec().transport == Transport::ud ? 3 : 1;
      sends_.post(copies, true, 0);
      return true;
    }
    bool moved = false;
    if (heard_.empty() && !completions().poll(Completions::receives).empty()) {
      const auto arrived = station.sink(0);
      heard_ = to_hex({reinterpret_cast<const char*>(arrived.data()), arrived.size()});
      result.received = 1;
      moved = true;
    }
    if (!completions().poll(Completions::sends).empty()) {
      result.sent = 1;
      moved = true;
    }
    unfinished = heard_.empty() || result.sent == 0;
    return moved;
  }

  [[nodiscard]] Awaits awaits() const override {
    return unfinished ? Awaits::both : Awaits::nothing;
  }
  [[nodiscard]] std::string heard() const override { return heard_; }

  void conclude(const Tally& other) override {
    if (!other.heard.empty()) {
      ++(other.heard == to_hex(secret_) ? result.intact : result.corrupt);
    }
  }

 private:
  SendRing sends_;
  ReceiveRing receives_;
  std::string secret_;
  std::string heard_;
  bool posted_ = false;
};

}  // namespace

std::unique_ptr<Activity> make_greeter(const ActivityParts& parts) {
  return std::make_unique<Greeter>(parts);
}

}  // namespace rdmadoctor
