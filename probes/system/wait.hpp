#pragma once

#include <poll.h>

#include <exception>
#include <span>

#include "probes/system/deadline.hpp"

namespace rdmadoctor {

struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

// Blocks SIGINT, SIGTERM and SIGHUP except during a wait, which then throws Interrupted. It throws
// once for each signal, so cleanup code can itself wait.
void defer_interrupts();

// A child process calls this, because its parent decides when it ends.
void ignore_interrupts();

// While one exists, waits do not throw; the first wait afterwards does.
class HeldInterrupts {
 public:
  HeldInterrupts();
  HeldInterrupts(const HeldInterrupts&) = delete;
  HeldInterrupts& operator=(const HeldInterrupts&) = delete;
  ~HeldInterrupts();
};

// Returns false if the deadline passed first.
bool wait_for(std::span<pollfd> descriptors, Deadline deadline);
bool wait_for(int fd, short events, Deadline deadline);
void pause_until(Deadline deadline);

}  // namespace rdmadoctor
