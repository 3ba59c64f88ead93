#include "report/advice/advice.hpp"
#include "report/engine/test_result.hpp"
#include "report/engine/words.hpp"
#include "report/rules/path/thresholds.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

bool explained_elsewhere(const Examination& exam, const TestRecord& record) {
  const auto& local = record.local;
  return local.incident || (local.failure && is_due_to_limits(exam.machine, *local.failure)) ||
         std::ranges::any_of(exam.devices, [&](const Device* device) {
           return device->vanished && device->name == record.plan.local.device;
         });
}

Fault fault_from(const char* id, const Records& records, std::string_view what) {
  Fault fault{.id = id,
              .impact = Impact::blocks,
              .evidence = first_few(records, [](const TestRecord* it) {
                const auto& gid = it->plan.local.gid;
                return fmt::format("{}{}, {}: {}", it->plan.local.subject(),
                                   gid ? fmt::format(" GID {}", gid->index) : "",
                                   test_name(it->plan.spec), what_went_wrong(*it));
              })};
  for (const TestRecord* record : records) {
    add_once(fault.subjects, record->plan.local.subject());
  }
  fault.summary = fmt::format("{} {}", listing(fault.subjects), what);
  const bool out_of_files = records[0]->local.failure.value_or(Failure{}).error == EMFILE;
  fault.fixes = {out_of_files ? Fix{"shell", "allow more open files", {"ulimit -n 1024"}}
                              : read_kernel_log(records[0]->plan.local.device)};
  return fault;
}

void report_failures(Examination& exam, const std::vector<TestRecord>& tests) {
  Records corrupt;
  Records by_cm;
  Records others;
  for (const auto& record : tests) {
    if (record.corrupt()) {
      corrupt.push_back(&record);
    } else if (!record.passed() && !explained_elsewhere(exam, record)) {
      const bool connecting = std::min(record.local.stage, record.remote.stage) < Stage::run;
      (record.plan.spec.connect == Connect::cm && connecting ? by_cm : others).push_back(&record);
    }
  }
  if (!corrupt.empty()) {
    exam.add(fault_from("path.corrupt", corrupt, "corrupted data in a transfer to itself"));
  }
  if (!by_cm.empty()) {
    Fault fault = fault_from("cm.failed", by_cm, "cannot connect to itself by rdma_cm");
    if (const Fault* cause = exam.find("cm.unavailable")) {
      fault.fixes = cause->fixes;
    }
    exam.add(std::move(fault));
  }
  if (!others.empty()) {
    exam.add(fault_from("loopback.failed", others, "cannot carry data to itself"));
  }
}

std::string why_not_run(const Examination& exam) {
  if (exam.machine.view() != View::own) {
    return exam.machine.view() == View::copy ? not_in_a_copy : "--pid sends no traffic";
  }
  if (exam.options.no_traffic) {
    return "--no-traffic was given";
  }
  if (exam.ports.empty()) {
    return "no device to examine";
  }
  return exam.usable_ports().empty()      ? "no port is usable"
         : exam.options.traffic.gid_index ? "no usable port has that GID"
                                          : "a limited member of a partition cannot talk to itself";
}

}  // namespace

void examine_loopback(Examination& exam, const std::vector<TestRecord>& tests) {
  if (tests.empty()) {
    exam.skip(Layer::loopback, why_not_run(exam));
    return;
  }
  report_failures(exam, tests);
  Strings proven;
  for (const auto& record : tests) {
    if (record.passed()) {
      add_once(proven, record.plan.local.subject());
    }
  }
  if (proven.empty()) {
    exam.skip(Layer::loopback, "no test could finish");
  } else {
    exam.pass(Layer::loopback,
              fmt::format("data moved and was verified on {}", listing(proven, 3)));
  }
}

}  // namespace rdmadoctor
