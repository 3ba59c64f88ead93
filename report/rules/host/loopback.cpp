#include "report/engine/test_result.hpp"
#include "report/rules/host/limits.hpp"
#include "report/rules/host/rdma_cm.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind loopback_failed(
    "loopback.failed", Layer::loopback, "a port cannot carry data even to itself",
    "The device opens and registers memory, but two queue pairs on the same port could not "
    "exchange a message. The evidence names the step.",
    "Read the kernel log. If options were given, try without them.");

namespace {

bool explained_elsewhere(const MachineView& host, const TestRecord& record) {
  const auto& local = record.local;
  return local.incident ||
         (local.failure &&
          is_due_to_limits(host.machine, record.plan.local.device, *local.failure)) ||
         std::ranges::any_of(host.devices, [&](const Device* device) {
           return device->vanished && device->name == record.plan.local.device;
         });
}

std::string local_port(const TestRecord* record) {
  return record->plan.local.subject();
}

Fault fault_from(const FindingKind* kind, const Records& records, std::string_view what) {
  Fault fault{.kind = kind,
              .impact = Impact::blocks,
              .evidence = first_few(records, [](const TestRecord* it) {
                const auto& gid = it->plan.local.gid;
                return fmt::format("{}{}, {}", it->plan.local.subject(),
                                   gid ? fmt::format(" GID {}", gid->index) : "",
                                   describe_failed_test(*it));
              })};
  fault.subjects = distinct_texts_of(records, local_port);
  fault.summary = fmt::format("{} {}", listing(fault.subjects), what);
  fault.fixes = {read_kernel_log(records[0]->plan.local.device)};
  return fault;
}

void report_loopback_failures(const MachineView& host, Results& out) {
  Records corrupt;
  Records by_cm;
  Records others;
  for (const auto& record : host.loopback_tests) {
    if (record.corrupt()) {
      corrupt.push_back(&record);
    } else if (!record.passed() && !explained_elsewhere(host, record)) {
      const bool connecting = !record.local.was_connected() || !record.remote.was_connected();
      (record.plan.spec.connect == Connect::cm && connecting ? by_cm : others).push_back(&record);
    }
  }
  if (!corrupt.empty()) {
    out.add(fault_from(&kinds::path_corrupt, corrupt, "corrupted data in a transfer to itself"));
  }
  if (!by_cm.empty()) {
    Fault fault = fault_from(&kinds::cm_failed, by_cm, "cannot connect to itself by rdma_cm");
    if (const auto cause = rdma_cm_fault(host.machine)) {
      fault.fixes = cause->fixes;
    }
    out.add(std::move(fault));
  }
  if (!others.empty()) {
    out.add(fault_from(&loopback_failed, others, "cannot send data to itself"));
  }
}

std::string why_not_run(const Assessment& host) {
  if (host.machine.view() != View::own) {
    return host.machine.is_snapshot() ? not_in_snapshot : "--pid sends no traffic";
  }
  if (host.options.no_traffic) {
    return "--no-traffic was given";
  }
  if (host.usable_ports().empty()) {
    return host.ports.empty() ? "no device to examine" : "no port is usable";
  }
  return std::ranges::all_of(host.usable_ports(), is_limited_member)
             ? "a limited member of a partition cannot talk to itself"
         : host.options.traffic.gid_index ? "no usable port has that GID"
                                          : "no test was run";
}

void summarise_loopback(const Assessment& host, Results& out) {
  if (host.loopback_tests.empty()) {
    out.skip(Layer::loopback, why_not_run(host));
    return;
  }

  const auto passed =
      distinct_texts_of(only(pointers_to(host.loopback_tests), &TestRecord::passed), local_port);
  if (passed.empty()) {
    out.skip(Layer::loopback, "no test passed");
  } else {
    out.pass(Layer::loopback, fmt::format("data moved and was verified on {}", listing(passed, 3)));
  }
}

}  // namespace

const RuleSet loopback_rules({&loopback_failed}, report_loopback_failures, summarise_loopback);

}  // namespace rdmadoctor
