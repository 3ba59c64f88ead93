#pragma once

#include "probes/system/deadline.hpp"
#include "probes/traffic/connection.hpp"

namespace rdmadoctor {

// What an activity needs next: a completion on a CQ, or an RDMA write into its memory.
enum class Awaits : std::uint8_t { nothing, sends, receives, both, memory };

struct ActivityContext {
  TestResources& resources;
  const std::vector<ConnectedQp>& qps;
  const ConnectionInfo& remote;
  EndResult& result;
};

// One side of a test, as a state machine that never blocks. So one thread can run a stream in each
// direction, or both ends of a loopback, and one policy decides when to sleep.
class Activity {
 public:
  explicit Activity(const ActivityContext& context)
      : resources(context.resources), result(context.result) {}

  virtual ~Activity() = default;

  // Posts and polls without waiting. Returns false if nothing progressed.
  virtual bool advance() = 0;
  [[nodiscard]] virtual Awaits awaits() const = 0;

  // Called periodically while nothing progresses.
  virtual void on_idle() {}
  // Whether every message that the other end reports as sent has arrived.
  [[nodiscard]] virtual bool has_all(const SendSummary& /*other*/) const { return true; }
  // Completes the result, whether or not the test failed.
  virtual void conclude(const SendSummary& /*other*/) {}
  [[nodiscard]] virtual std::string received_nonce() const { return {}; }

  // Whether it has work of its own left. An activity that only responds never has.
  [[nodiscard]] bool busy() const { return unfinished; }
  [[nodiscard]] Completions& completions() const { return resources.completions(); }

 protected:
  TestResources& resources;
  EndResult& result;
  bool unfinished = false;
};

using Activities = std::vector<std::shared_ptr<Activity>>;

// Each activity posts its receives when constructed, and nothing else until advance().
std::unique_ptr<Activity> make_nonce_exchange(const ActivityContext& context);
std::unique_ptr<Activity> make_ping_sender(const ActivityContext& context);
std::unique_ptr<Activity> make_ping_responder(const ActivityContext& context);
std::unique_ptr<Activity> make_stream_sender(const ActivityContext& context);
std::unique_ptr<Activity> make_stream_sink(const ActivityContext& context);

inline std::uint64_t nanoseconds_in(Clock::duration span) {
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(span).count());
}

inline Clock::duration warm_up_time(const TestSpec& spec) {
  if (!is_measurement(spec.kind)) {
    return {};
  }
  return Milliseconds(std::clamp(spec.duration_ms / 10, 10U, 100U));
}

}  // namespace rdmadoctor
