#include "report/rules/rules.hpp"

#include "report/test_result.hpp"

namespace rdmadoctor {

void examine_machine(Examination& exam) {
  if (exam.machine.surveyed) {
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
    exam.setbacks.push_back({port.subject(), test_name(spec), *end.failure});
  }
  if (end.incident) {
    exam.incidents.push_back(*end.incident);
  }
}

}  // namespace rdmadoctor
