#include "report/commands/machine.hpp"

namespace rdmadoctor {
namespace {

void judge_serve(const Facts& facts, ReportBuilder& builder) {
  using enum Layer;
  const Assessment host = assess_machine(facts, builder.options());
  const Question question({kernel, nodes, userspace, limits, link, addressing, softroce},
                          [](const Fault& it) { return relevant_if(!it.is_in({environment})); });
  report_machine(host, facts, question, is_rdma_usable(host), builder);
}

}  // namespace

const CommandReport serve_report("serve", judge_serve, write_nothing);

}  // namespace rdmadoctor
