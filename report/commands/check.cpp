#include "report/commands/machine.hpp"

namespace rdmadoctor {
namespace {

Answer snapshot_answer(const Assessment& host) {
  const auto active = host.usable_ports();
  if (host.machine.lacks_device_list()) {
    return {host.machine.user_space.has_value(),
            "The snapshot lists no devices. It has the libraries that RDMA needs",
            "RDMA is not usable with the files in this snapshot"};
  }
  const auto shown = fmt::format("The snapshot shows {} active ({})",
                                 counted(active.size(), "port"), listing(subjects_of(active)));
  return {!active.empty(), shown, "RDMA was not usable when this snapshot was made", shown};
}

void judge_check(const Facts& facts, ReportBuilder& builder) {
  using enum Layer;
  const Assessment host = assess_machine(facts, builder.options(), {}, [&](auto& it, Results& out) {
    examine_expectations(it, facts.tests, out);
  });
  report_machine(
      host, facts,
      {{kernel, nodes, userspace, limits, link, addressing, environment, softroce, loopback}},
      is_rdma_usable(host), builder);
}

}  // namespace

Answer is_rdma_usable(const Assessment& host) {
  if (host.machine.is_snapshot()) {
    return snapshot_answer(host);
  }
  const auto usable = host.usable_ports();
  return {!usable.empty(),
          fmt::format("RDMA {} here, on {}", host.loopback_tests.empty() ? "looks usable" : "works",
                      ports_text(usable)),
          "RDMA is not usable here", "RDMA is available on " + listing(subjects_of(usable), 2)};
}

const CommandReport check_report{.name = "check",
                                 .judge = judge_check,
                                 .write_text = write_tests,
                                 .lists_passed_checks = true,
                                 .lists_skipped_checks = true};

}  // namespace rdmadoctor
