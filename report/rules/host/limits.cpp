#include <cerrno>

#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint64_t tight_below = 1U << 30U;

// A domain, a region, two completion queues, their channel and a queue pair.
constexpr std::uint64_t objects_for_one_connection = 6;

bool is_cgroup_refusal(const Failure& failure) {
  return failure.error == EAGAIN &&
         (failure.call.starts_with("ibv_") || failure.call == "rdma_create_qp");
}

// Old SoftRoCE reports every failure to pin as EINVAL, and a limit of 0 gives EPERM.
bool is_memlock_refusal(const Machine& machine, const Failure& failure) {
  const auto limit = pinnable_bytes(machine);
  const bool registers =
      failure.call == "ibv_reg_mr" || failure.call == "rconnect" || failure.call == "raccept";
  if (limit < workable_memlock && registers &&
      (failure.error == EINVAL || failure.error == EPERM)) {
    return true;
  }
  return limit != unlimited && failure.error == ENOMEM &&
         (registers || (limit < tight_below && failure.call != "mmap"));
}

std::string failed_call_text(const FailedCall& failed) {
  return fmt::format("{}{}: {}", failed.subject, failed.during.empty() ? "" : ", " + failed.during,
                     describe(failed.failure));
}

std::optional<int> over_limit_error(const Machine& machine) {
  std::optional<int> worst;
  for (const auto& device : machine.devices) {
    worst = std::max(worst, device.verbs ? device.verbs->over_limit_error : std::nullopt);
  }
  return worst;
}

std::string limit_text(const Fact<std::uint64_t>& limit) {
  if (!limit.known()) {
    return "unknown";
  }
  return *limit == unlimited ? "unlimited" : bytes_text(*limit);
}

Strings memlock_evidence(const Machine& machine) {
  const Process& process = machine.process;
  Strings evidence{fmt::format("the memlock limit is {} (hard: {}){}",
                               limit_text(process.memlock_soft), limit_text(process.memlock_hard),
                               process.cap_ipc_lock ? "" : ", without CAP_IPC_LOCK")};
  if (process.cap_ipc_lock) {
    evidence.emplace_back(
        process.initial_user_namespace.is(false)
            ? "CAP_IPC_LOCK is held only in a user namespace, where it has no effect"
            : "CAP_IPC_LOCK is held, but the driver ignores it");
  }
  if (const int error = over_limit_error(machine).value_or(0); error != 0) {
    evidence.push_back("registering more than that gives " + errno_text(error));
  }
  return evidence;
}

void report_memlock(Examination& exam, std::uint64_t limit) {
  auto refusals = exam.failed_calls;
  std::erase_if(refusals, [&](const FailedCall& it) {
    return !is_memlock_refusal(exam.machine, it.failure);
  });
  if (limit >= tight_below && refusals.empty()) {
    return;
  }
  Fault fault{"memlock.low",
              Impact::failure,
              {},
              fmt::format("only {} of memory can be pinned", bytes_text(limit)),
              memlock_evidence(exam.machine),
              raise_memlock(exam.machine)};
  append(fault.evidence, first_few(refusals, failed_call_text));
  if (limit < workable_memlock || !refusals.empty()) {
    fault.summary += limit == 0 ? "" : "; all but the smallest RDMA programs will fail";
  } else if (std::ranges::all_of(exam.devices, [](const Device* it) { return is_software(*it); })) {
    fault.impact = Impact::note;
    fault.summary += "; enough for tests, not for large buffers";
  } else {
    fault.impact = Impact::warning;
    fault.summary += "; NCCL, UCX and MPI need far more";
  }
  exam.add(std::move(fault));
}

bool is_used_up(const CgroupLimit& limit) {
  const auto needed = limit.resource == "hca_object" ? objects_for_one_connection : 1;
  return limit.max < limit.current.value_or(0) + needed;
}

void report_cgroup(Examination& exam) {
  auto refusals = exam.failed_calls;
  std::erase_if(refusals, [](const FailedCall& it) { return !is_cgroup_refusal(it.failure); });
  Fault fault{.id = "cgroup.limit",
              .impact = Impact::blocks,
              .evidence = first_few(refusals, failed_call_text)};
  for (const auto& refusal : refusals) {
    add_once(fault.subjects, refusal.subject.substr(0, refusal.subject.find('/')));
  }
  Fix raise{"host", "raise the limit", {}, true};
  for (const auto& limit : exam.machine.cgroup_limits) {
    const bool selected = std::ranges::count(exam.devices, limit.device, &Device::name) > 0;
    // Opening a device takes a handle, and everything else objects.
    const bool hit = std::ranges::any_of(refusals, [&](const FailedCall& it) {
      return it.subject.substr(0, it.subject.find('/')) == limit.device &&
             (it.failure.call == "ibv_open_device") == (limit.resource == "hca_handle");
    });
    if (!selected || !(is_used_up(limit) || hit)) {
      continue;
    }
    add_once(fault.subjects, limit.device);
    if (raise.commands.size() < 4) {
      fault.evidence.push_back(fmt::format("{}/rdma.max allows {} {}={}, and {} are in use",
                                           limit.directory, limit.device, limit.resource, limit.max,
                                           limit.current.value_or(0)));
      raise.commands.push_back(
          fmt::format("echo {} > {}", shell_quote(limit.device + " " + limit.resource + "=max"),
                      shell_quote(limit.directory + "/rdma.max")));
    }
  }
  if (fault.subjects.empty()) {
    return;
  }
  if (raise.commands.empty() || exam.machine.place.in_container()) {
    raise = {"host",
             "find the limit on this cgroup or a parent, and raise it there",
             {"grep -r '=[0-9]' /sys/fs/cgroup --include rdma.max"}};
  }
  fault.summary = "the rdma cgroup allows too few resources on " + listing(fault.subjects);
  fault.fixes = {raise};
  exam.add(std::move(fault));
}

}  // namespace

std::uint64_t pinnable_bytes(const Machine& machine) {
  const Process& process = machine.process;
  const auto tried = over_limit_error(machine);
  const bool exempt =
      process.cap_ipc_lock && (tried ? tried == 0 : !process.initial_user_namespace.is(false));
  return exempt ? unlimited : process.memlock_soft.value_or(unlimited);
}

bool is_due_to_limits(const Machine& machine, const Failure& failure) {
  return is_cgroup_refusal(failure) || is_memlock_refusal(machine, failure);
}

void examine_limits(Examination& exam) {
  const auto limit = pinnable_bytes(exam.machine);
  if (!exam.machine.process.memlock_soft.known()) {
    exam.skip(Layer::limits, "the memlock limit could not be read");
  } else if (exam.devices.empty() && limit >= workable_memlock) {
    exam.skip(Layer::limits, "no device to examine");
    return;
  } else {
    exam.pass(Layer::limits, limit == unlimited ? "memory can be pinned without limit"
                                                : bytes_text(limit) + " of memory can be pinned");
    report_memlock(exam, limit);
  }
  report_cgroup(exam);
}

}  // namespace rdmadoctor
