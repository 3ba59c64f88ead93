#pragma once

#include "probes/peer/control_connection.hpp"
#include "probes/system/worker.hpp"
#include "probes/traffic/layout.hpp"

namespace rdmadoctor {

// Runs this end of peer tests in a worker, and relays messages between it and the other end. A
// worker that hangs or crashes thus loses one test, and not the control connection.
class TestRelay {
 public:
  TestRelay(ControlConnection& control, const Machine& machine, Role role)
      : control_(control), machine_(machine), role_(role) {}

  // `request.plan.local` is this end. Only an initiator learns the other end's result. `on_wait` is
  // called when the server says that another client's test comes first.
  TestRecord run(const Message& request, Deadline deadline,
                 const std::function<void()>& on_wait = {});

 private:
  struct Progress;
  void relay_until_done(Progress& progress, Deadline deadline,
                        const std::function<void()>& on_wait);
  void stop_worker(const Progress& progress);
  void receive_from_worker(Progress& progress);
  void handle_peer_message(const Message& message, Progress& progress);
  void record_worker_incident(const Failure& reason, Progress& progress);

  ControlConnection& control_;
  const Machine& machine_;
  Role role_;
  std::optional<Worker> worker_;
};

}  // namespace rdmadoctor
