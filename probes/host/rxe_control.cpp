#include "probes/host/rxe_control.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "probes/base/text.hpp"
#include "probes/host/rdma_netlink.hpp"
#include "probes/system/jobs.hpp"
#include "probes/system/wait.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

constexpr const char* rxe_module = "rdma_rxe";
constexpr int not_found = 127;

// The paths are fixed because this runs as root, and the caller's PATH cannot be trusted.
[[noreturn]] void become_modprobe() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const char* path : {"/sbin/modprobe", "/usr/sbin/modprobe", "/usr/bin/modprobe",
                           "/run/current-system/sw/bin/modprobe"}) {
    execl(path, "modprobe", rxe_module, nullptr);
  }
  _exit(not_found);
}

// The kernel checks the permission before the descriptor, so this loads nothing.
bool may_load_modules() {
  return syscall(__NR_finit_module, -1, "", 0) == 0 || errno != EPERM;
}

void load_module() {
  announce_step("modprobe rdma_rxe");
  const int pid = fork();
  if (pid == 0) {
    become_modprobe();
  }
  int status = 0;
  if (pid < 0 || waitpid(pid, &status, 0) != pid) {
    throw CallFailed("starting modprobe", errno);
  }
  // Without modprobe, as in a container, adding the link makes the host's kernel load the module.
  if (status != 0 && !(WIFEXITED(status) && WEXITSTATUS(status) == not_found)) {
    const auto output = take_printed_output();
    throw CallFailed("modprobe rdma_rxe", may_load_modules() ? 0 : EPERM,
                     output.empty() ? "it failed and printed nothing" : output);
  }
}

// A link that has just been deleted holds the module for a moment longer.
void unload_module() {
  announce_step("delete_module");
  const auto deadline = Deadline::after(Seconds(3));
  while (syscall(SYS_delete_module, rxe_module, O_NONBLOCK) != 0 && errno != ENOENT) {
    if ((errno != EAGAIN && errno != EBUSY) || deadline.passed()) {
      throw CallFailed("unloading rdma_rxe", errno);
    }
    pause_until(Deadline::after(Milliseconds(50)));
  }
}

void delete_link(const std::string& name) {
  RdmaNetlink netlink;
  for (const auto& device : require(netlink.devices())) {
    if (device.name == name && device.index) {
      require(netlink.delete_link(*device.index));
    }
  }
}

void act(RxeAction action, const RxeChange& change) {
  switch (action) {
    case RxeAction::load_module:
      return load_module();
    case RxeAction::add_link:
      return require(RdmaNetlink().add_link(change.name, "rxe", change.netdev));
    case RxeAction::delete_link:
      return delete_link(change.name);
    case RxeAction::unload_module:
      return unload_module();
    case RxeAction::unknown:
      throw CallFailed("changing a SoftRoCE device", EINVAL);
  }
}

}  // namespace

std::optional<Failure> perform(RxeAction action, const RxeChange& change, Deadline deadline) {
  // Ctrl-C must wait: the kernel could otherwise complete this step after we had rolled it back.
  const HeldInterrupts held;
  const auto outcome = run_job({.limit = Seconds(30)}, deadline,
                               [&] { return attempt([&] { act(action, change); }); });
  if (!outcome) {
    const Incident& incident = outcome.error();
    return Failure{incident.step.empty() ? Step(name_of(action)) : incident.step, ETIMEDOUT,
                   incident.detail};
  }
  return *outcome;
}

}  // namespace rdmadoctor
