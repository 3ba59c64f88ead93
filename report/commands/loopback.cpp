#include "report/commands/machine.hpp"

namespace rdmadoctor {
namespace {

Relevance relevance_to_loopback(const Fault& fault) {
  return relevant_if(fault.blocks() || fault.is_in({Layer::kernel, Layer::loopback, Layer::path}) ||
                     fault.kind == &kinds::gid_index_option ||
                     (fault.is_in({Layer::limits}) && fault.impact == Impact::failure));
}

void judge_loopback(const Facts& facts, ReportBuilder& builder) {
  const Assessment host = assess_machine(facts, builder.options(), {}, [&](auto& it, Results& out) {
    examine_expectations(it, facts.tests, out);
  });
  const Answer answer(std::ranges::any_of(facts.tests, &TestRecord::passed),
                      "Loopback works, and the data was verified", "Loopback does not work here",
                      "Loopback works");
  report_machine(host, facts, {{Layer::loopback}, relevance_to_loopback}, answer, builder);
}

}  // namespace

const CommandReport loopback_report("loopback", judge_loopback, write_tests);

}  // namespace rdmadoctor
