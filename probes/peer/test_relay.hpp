#pragma once

#include "probes/peer/conversation.hpp"
#include "probes/system/worker.hpp"
#include "probes/traffic/layout.hpp"

namespace rdmadoctor {

// Runs this end of peer tests in a worker, and passes messages between it and the other end. So a
// worker that hangs or crashes costs one test, and the conversation goes on.
class TestRelay {
 public:
  TestRelay(Conversation& conversation, const Machine& machine, Role role)
      : conversation_(conversation), machine_(machine), role_(role) {}

  // `order.plan.local` is this end. Only an initiator learns the other end's result. `on_wait` is
  // called when the server says that another client's test comes first.
  TestRecord run(const Message& order, Deadline deadline,
                 const std::function<void()>& on_wait = {});

 private:
  struct Progress;
  void see_through(Progress& progress, Deadline deadline, const std::function<void()>& on_wait);
  void wind_down(const Progress& progress);
  void hear_worker(Progress& progress);
  void hear_other_end(const Message& message, Progress& progress);
  void give_up_on_worker(const Failure& reason, Progress& progress);

  Conversation& conversation_;
  const Machine& machine_;
  Role role_;
  std::optional<Worker> worker_;
};

}  // namespace rdmadoctor
