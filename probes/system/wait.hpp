#pragma once

#include <poll.h>

#include <exception>
#include <span>

#include "probes/system/deadline.hpp"

namespace rdmadoctor {

struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

// From now on SIGINT, SIGTERM and SIGHUP are held back until the next wait, which throws
// Interrupted once for each, so that cleaning up can itself wait.
void defer_interrupts();

// For a child process: its parent decides when it ends.
void ignore_interrupts();

// While one exists, waits do not throw; the first wait afterwards does.
class HeldInterrupts {
 public:
  HeldInterrupts();
  HeldInterrupts(const HeldInterrupts&) = delete;
  HeldInterrupts& operator=(const HeldInterrupts&) = delete;
  ~HeldInterrupts();
};

// False when the deadline passed first.
bool wait_for(std::span<pollfd> descriptors, Deadline deadline);
bool wait_for(int fd, short events, Deadline deadline);
void pause_until(Deadline deadline);

}  // namespace rdmadoctor
