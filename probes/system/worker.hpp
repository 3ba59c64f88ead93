#pragma once

#include <functional>

#include "probes/system/channel.hpp"
#include "probes/system/mapping.hpp"

namespace rdmadoctor {

// A child process for work that may block or crash. It inherits no descriptor but `shared_fd`, dies
// with its parent, and is killed when this object is destroyed.
class Worker {
 public:
  explicit Worker(const std::function<void(Channel&)>& body, int shared_fd = -1);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  Channel& channel() { return *channel_; }

  // The work must report progress within each `timeout`. It is also given up when `device_path`
  // disappears, because removing a software device blocks for as long as the device is in use.
  void start_watchdog(Clock::duration timeout, const std::string& device_path);

  // Returns ETIMEDOUT or ENODEV once the work should be given up. Call it about twice a second.
  std::optional<Failure> check_watchdog();

  // Waits for the next message, until the watchdog fires or the deadline passes.
  Result<std::string> receive(Deadline deadline);

  // Kills the worker after its channel failed with `error`, and tells a hang from a crash.
  Incident stop_and_diagnose(const Failure& error);

 private:
  std::optional<int> stop();

  Mapping status_;
  Clock::duration timeout_{};
  std::string device_path_;
  std::uint64_t last_progress_ = 0;
  Clock::time_point last_progress_at_ = Clock::now();
  Descriptor output_;
  std::optional<Channel> channel_;
  int pid_ = -1;
};

// Inside a worker: names the call in progress, for the report should it never return.
void announce_step(std::string_view step);
inline void announce_step(Call call) {
  announce_step(name_of(call));
}

// Inside a worker: announces a call that may hang, makes it, and throws CallFailed if it fails.
template <class Name, class Function, class... Arguments>
auto run_step(const Name& step, Function function, Arguments... arguments) {
  announce_step(step);
  return require(step, function(arguments...));
}

// Inside a worker: resets the parent's watchdog. It costs one store, so a hot loop can call it.
void report_progress();

// Inside a worker: returns what libraries have printed since the last call.
std::string take_printed_output();

}  // namespace rdmadoctor
