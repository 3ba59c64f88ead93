#include <fmt/format.h>

#include <algorithm>

#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/host/limits.hpp"
#include "report/rules/kinds.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::limits_descriptors(
    "limits.descriptors", Layer::limits, "no more files can be opened",
    "Each device, completion channel and connection takes a file descriptor. Past the process's "
    "limit a call fails with EMFILE, and past the system's with ENFILE. Libraries often hide that, "
    "and report that there is no device. Nothing else is judged, because any other fault could be "
    "a result of this one.",
    "Raise the limit on open files where it is inherited from, or fs.file-max for the system's.");

namespace {

// Our own tests need about 14. With fewer than this, an error that hides its errno is put down to
// them.
constexpr std::uint64_t ample_descriptors = 20;

struct LocalError {
  std::string text;
  int error = 0;  // 0 if a library has hidden it
};

// What failed on this machine itself. A wait that timed out depends on the network, and is left
// out.
std::vector<LocalError> local_errors(const MachineView& host) {
  std::vector<LocalError> errors;
  for (const auto& call : host.failed_calls) {
    if (call.failure.error != ETIMEDOUT && call.failure.error != ECANCELED) {
      errors.push_back({describe(call.failure), call.failure.error});
    }
  }
  for (const auto& incident : host.incidents) {
    if (incident.kind == IncidentKind::crash) {
      errors.push_back({fmt::format("{}: {}", incident.step, incident.detail), incident.error});
    }
  }
  for (const Device* device : host.devices) {
    const int error = device->node ? device->node->open_error.value_or(0) : 0;
    if (is_lack_of_descriptors(error)) {
      errors.push_back(
          {fmt::format("opening {}: {}", device->node->path, errno_text(error)), error});
    } else if (device->node && device->node->opens() && !(device->verbs && device->verbs->listed) &&
               host.machine.user_space) {
      errors.push_back({"libibverbs does not load, or does not list " + device->name});
    }
  }
  return errors;
}

std::vector<LocalError> errors_from_few_descriptors(const MachineView& host) {
  const bool few = host.machine.process.open_files_soft.value_or(unlimited) < ample_descriptors;
  return only(local_errors(host),
              [&](const LocalError& it) { return few || is_lack_of_descriptors(it.error); });
}

void report_descriptors(const MachineView& host, Results& out) {
  const auto errors = errors_from_few_descriptors(host);
  if (errors.empty()) {
    return;
  }
  const auto& limit = host.machine.process.open_files_soft;
  Fault fault(
      &kinds::limits_descriptors, Impact::blocks, {},
      limit.known() ? fmt::format("this process may open only {} files, which is too few", *limit)
                    : "this process may open too few files",
      first_few(distinct_texts_of(errors, &LocalError::text)), raise_open_files(host.machine));
  if (std::ranges::count(errors, ENFILE, &LocalError::error) > 0) {
    fault.summary = "the system has too many open files";
    fault.fixes = {as_root("find what holds them, or raise fs.file-max", {"sysctl fs.file-nr"})};
  }
  out.add(std::move(fault));
}

}  // namespace

bool ran_out_of_descriptors(const MachineView& host) {
  return !errors_from_few_descriptors(host).empty();
}

const RuleSet descriptor_rules({&kinds::limits_descriptors}, report_descriptors, nullptr,
                               Needs::nothing);

}  // namespace rdmadoctor
