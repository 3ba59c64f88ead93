#include "report/rules/rules.hpp"

#include "report/engine/test_result.hpp"

namespace rdmadoctor {

namespace {

void examine_copy(Examination& exam) {
  examine_kernel(exam);
  examine_user_space(exam);
  examine_cm(exam);
  examine_links(exam);
  for (const Layer layer : {Layer::nodes, Layer::limits, Layer::addressing, Layer::environment}) {
    exam.skip(layer, not_in_a_copy);
  }
  if (copy_lacks_device_list(exam.machine)) {
    exam.skip(Layer::link, not_in_a_copy);
    exam.revise_each([](Fault& fault) {
      for (auto& fix : fault.fixes) {
        fix.where = fix.where == "host" ? "image" : fix.where;
      }
    });
  }
}

}  // namespace

void examine_machine(Examination& exam) {
  if (exam.machine.view() == View::copy) {
    examine_copy(exam);
  } else if (exam.machine.surveyed) {
    examine_kernel(exam);
    examine_nodes(exam);
    examine_user_space(exam);
    examine_limits(exam);
    examine_links(exam);
    examine_addressing(exam);
    examine_softroce(exam);
    examine_environment(exam);
  }
  examine_incidents(exam);
}

void note_test_end(Examination& exam, const TestSpec& spec, const PortAddress& port,
                   const EndResult& end) {
  if (end.failure) {
    exam.failed_calls.push_back({port.subject(), test_name(spec), *end.failure});
  }
  if (end.incident) {
    exam.incidents.push_back(*end.incident);
  }
}

}  // namespace rdmadoctor
