#pragma once

#include "probes/system/deadline.hpp"
#include "probes/traffic/connection.hpp"

namespace rdmadoctor {

// What the next step of an activity will come from.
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

  // Does what can be done now. False if that was nothing.
  virtual bool advance() = 0;
  [[nodiscard]] virtual Awaits awaits() const = 0;

  // After a while without progress.
  virtual void on_idle() {}
  // Whether all that the other end says it sent is here.
  [[nodiscard]] virtual bool has_all(const SendSummary& /*other*/) const { return true; }
  // Completes the result, whether or not the test failed.
  virtual void conclude(const SendSummary& /*other*/) {}
  [[nodiscard]] virtual std::string received_nonce() const { return {}; }

  // Whether it has work of its own left; one that only answers never has.
  [[nodiscard]] bool busy() const { return unfinished; }
  [[nodiscard]] Completions& completions() const { return resources.completions(); }

 protected:
  TestResources& resources;
  EndResult& result;
  bool unfinished = false;
};

using Activities = std::vector<std::shared_ptr<Activity>>;

// Each posts its receives when made, and nothing else until advanced.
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
