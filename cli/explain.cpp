#include "cli/commands.hpp"

namespace rdmadoctor {

Report run_explain(const Invocation& invocation) {
  Report report{.options = invocation.options};
  for (const auto& entry : catalogue()) {
    if (invocation.topic.empty() || entry.id == invocation.topic) {
      report.explanations.push_back(entry);
    }
  }
  return report;
}

}  // namespace rdmadoctor
