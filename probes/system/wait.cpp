#include "probes/system/wait.hpp"

#include <array>
#include <csignal>

#include "probes/system/result.hpp"

namespace rdmadoctor {
namespace {

constexpr std::array interrupts{SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t interrupted = 0;
int holds = 0;

void note_interrupt(int /*signal*/) {
  interrupted = 1;
}

void handle_interrupts(void (*handler)(int), int mask_change) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : interrupts) {
    // nohup ignores SIGHUP on purpose.
    if (std::signal(number, handler) == SIG_IGN && number == SIGHUP) {
      std::signal(number, SIG_IGN);
    }
    sigaddset(&set, number);
  }
  sigprocmask(mask_change, &set, nullptr);
}

}  // namespace

void defer_interrupts() {
  handle_interrupts(note_interrupt, SIG_BLOCK);
}

void ignore_interrupts() {
  interrupted = 0;
  handle_interrupts(SIG_IGN, SIG_UNBLOCK);
}

HeldInterrupts::HeldInterrupts() {
  ++holds;
}

HeldInterrupts::~HeldInterrupts() {
  --holds;
}

bool wait_for(std::span<pollfd> descriptors, Deadline deadline) {
  sigset_t nothing_blocked;
  sigemptyset(&nothing_blocked);
  while (true) {
    const int left = interrupted != 0 && holds == 0 ? 0 : deadline.milliseconds_left();
    const timespec timeout{left / 1000, (left % 1000) * 1'000'000L};
    const int ready = ppoll(descriptors.data(), descriptors.size(), &timeout, &nothing_blocked);
    if (interrupted != 0 && holds == 0) {
      interrupted = 0;
      throw Interrupted();
    }
    if (ready > 0) {
      return true;
    }
    if (ready < 0 && errno != EINTR) {
      throw CallFailed("poll", errno);
    }
    if (deadline.passed()) {
      return false;
    }
  }
}

bool wait_for(int fd, short events, Deadline deadline) {
  pollfd descriptor{fd, events, 0};
  return wait_for({&descriptor, 1}, deadline);
}

void pause_until(Deadline deadline) {
  wait_for({}, deadline);
}

}  // namespace rdmadoctor
