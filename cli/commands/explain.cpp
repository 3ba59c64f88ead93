#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/parsing/input.hpp"
#include "report/logs/log_reader.hpp"

namespace rdmadoctor {
namespace {

struct ExplainOptions {
  std::string file;
  bool list = false;
};

std::vector<Match> matches_in_file(const std::string& path, Deadline deadline) {
  LogReader reader;
  read_named_input(path, deadline, [&](std::string_view bytes) {
    reader.feed(bytes);
    return true;
  });
  return reader.finish();
}

// A single word that is no known error was probably meant as the id of a finding, or as a file.
void refuse_mistaken_name(const std::string& word) {
  const bool has_dot = mentions(word, ".") && !mentions(word, " ");
  if (has_dot && access(word.c_str(), F_OK) == 0) {
    throw BadValue("to read that file, write: rdmadoctor explain --file " + word);
  }
  if (has_dot || !ids_with_word(word).empty()) {
    parse_finding_id(word);
  }
}

CommandResult run_explain(const ExplainOptions& own, const Invocation& invocation) {
  Report report{&explain_report, invocation.options};
  const std::string text = join(invocation.arguments, " ");  // a pasted line need not be quoted
  refuse_if(!text.empty() && !own.file.empty(), "explain takes a text or --file, not both");
  if (const FindingKind* kind = find_kind(text)) {
    report.explanations = {kind};
  } else if (!text.empty() && text != "-") {
    if (report.matches.emplace(read_log(text)).empty()) {
      refuse_mistaken_name(text);
    }
  } else if (own.list || (text.empty() && own.file.empty() && isatty(STDIN_FILENO) == 1)) {
    report.explanations = catalogue();
  } else {
    report.matches = matches_in_file(own.file.empty() ? "-" : own.file, invocation.deadline);
  }
  return {std::move(report)};
}

}  // namespace

CommandSpec explain_command() {
  const auto own = std::make_shared<ExplainOptions>();
  const OptionList options{
      Option("--file", "FILE", "the log to read; by default, standard input",
             [=](Invocation&, Text text) { own->file = text; }),
      Option("--list", "", "list every finding", [=](Invocation&, Text) { own->list = true; })};
  return CommandSpec(explain_report, "What does this finding, error line or job log mean?",
                     {"node.cgroup-denied", "--file job.log"}, {"[ID | TEXT]", 0, SIZE_MAX},
                     {options}, [=](const Invocation& it) { return run_explain(*own, it); });
}

}  // namespace rdmadoctor
