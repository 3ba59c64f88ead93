#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/parsing/values.hpp"
#include "report/logs/log_reader.hpp"

namespace rdmadoctor {
namespace {

std::vector<Match> matches_in_file(const std::string& path, Deadline deadline) {
  LogReader reader;
  read_named_input(path, deadline, [&](std::string_view bytes) {
    reader.feed(bytes);
    return true;
  });

  return reader.finish();
}

// One word with a dot in it was meant as a finding or a file, and is no error message.
void refuse_lone_name(const std::string& topic) {
  if (mentions(topic, " ") || !mentions(topic, ".")) {
    return;
  }
  if (access(topic.c_str(), F_OK) == 0) {
    throw BadValue(fmt::format("to read that file, write: rdmadoctor explain --file {}", topic));
  }
  parse_choice(topic, finding_ids());
}

}  // namespace

Report run_explain(const Invocation& invocation) {
  Report report{.options = invocation.options};
  const std::string& topic = invocation.topic;
  if (const CatalogueEntry* entry = find_in_catalogue(topic)) {
    report.explanations = {*entry};
  } else if (!topic.empty() && topic != "-") {
    report.matches = read_log(topic);
    if (report.matches->empty()) {
      refuse_lone_name(topic);
    }
  } else if (invocation.list_findings ||
             (topic.empty() && invocation.log_file.empty() && isatty(STDIN_FILENO) == 1)) {
    report.explanations.assign(catalogue().begin(), catalogue().end());
  } else {
    report.matches = matches_in_file(invocation.log_file.empty() ? "-" : invocation.log_file,
                                     invocation.deadline);
  }
  return report;
}

}  // namespace rdmadoctor
