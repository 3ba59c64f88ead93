#pragma once

#include "probes/traffic/activity.hpp"

namespace rdmadoctor {

// One end of one test, from its resources to its result. `plan.local` is this end. A step that
// throws leaves `result.stage` at the step that failed.
class TestEnd {
 public:
  TestEnd(const TestPlan& plan, Role role, EndResult& result);

  ConnectionInfo connection_info() { return connection_->connection_info(); }
  void begin_connecting(const ConnectionInfo& remote, int abort_fd = -1);
  // Once this returns, the receives are posted and the other end may start sending.
  void finish_connecting();

  [[nodiscard]] const Activities& activities() const { return activities_; }
  [[nodiscard]] SendSummary send_summary() const;
  [[nodiscard]] bool has_all(const SendSummary& other) const;
  void conclude(const SendSummary& other);

  // How long to wait for messages that the sender has already counted.
  [[nodiscard]] Clock::duration drain_timeout() const;

 private:
  TestSpec spec_;
  EndResult& result_;
  std::unique_ptr<Connection> connection_;
  ConnectionInfo remote_;
  Activities activities_;
};

}  // namespace rdmadoctor
