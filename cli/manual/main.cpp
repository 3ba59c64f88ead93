// fill_template TEMPLATE RESULT copies a file, with each marker replaced by what it names.

#include <cstdio>
#include <stdexcept>

#include "cli/manual/manual.hpp"
#include "cli/output/output.hpp"
#include "probes/system/input.hpp"
#include "report/engine/report.hpp"

namespace rdmadoctor {
namespace {

std::string filled(std::string text) {
  // In the scripts the markers are comments, so that a template can be linted as it is.
  const std::array<std::pair<std::string_view, std::string>, 7> markers{{
      {"# @TABLES@\n", completion_tables(Shell::posix)},
      {"# @FISH_TABLES@\n", completion_tables(Shell::fish)},
      {"@VERSION@", std::string(tool_version())},
      {"@COMMANDS@\n", man_commands()},
      {"@OPTIONS@\n", man_options()},
      {"@FINDINGS@\n", man_findings()},
      {"@FINDINGS_TABLE@\n", findings_table()},
  }};
  bool found = false;
  for (const auto& [marker, content] : markers) {
    if (const auto at = text.find(marker); at != std::string::npos) {
      text.replace(at, marker.size(), content);
      found = true;
    }
  }
  if (!found) {
    throw std::runtime_error("the template has no marker");
  }
  return text;
}

void fill_template(const Strings& paths) {
  if (paths.size() != 2) {
    throw std::runtime_error("usage: fill_template TEMPLATE RESULT");
  }
  std::string text;
  require(read_input(paths[0], Deadline::never(), [&](std::string_view bytes) {
    text += bytes;
    return true;
  }));
  require(deliver(filled(text), paths[1]));
}

}  // namespace
}  // namespace rdmadoctor

int main(int argc, char** argv) {
  try {
    rdmadoctor::fill_template({argv + std::min(argc, 1), argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fill_template: %s\n", error.what());
    return 1;
  }
}
