#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>

#include "probes/base/text.hpp"

using namespace rdmadoctor;

namespace {

// A folder may include itself and those before it in its list. docs/development.md explains them.
const Strings report_order{"probes/base/",    "probes/facts/",   "report/engine/", "report/advice/",
                           "report/rules/",   "report/plan/",    "report/logs/",   "report/saved/",
                           "report/formats/", "report/commands/"};
const Strings probes_order{"probes/base/", "probes/facts/", "probes/system/", "probes/"};
const Strings cli_order{"probes/",     "report/",       "cli/parsing/",
                        "cli/output/", "cli/commands/", "cli/"};

bool may_include(const std::string& file, const std::string& header) {
  const Strings& order = file.starts_with("cli/")      ? cli_order
                         : file.starts_with("report/") ? report_order
                                                       : probes_order;
  const auto position = [&](const std::string& path) {
    return std::ranges::find_if(order, [&](auto& folder) { return path.starts_with(folder); });
  };
  return position(file) != order.end() && position(header) <= position(file);
}

}  // namespace

TEST_CASE("includes go in one direction") {
  CHECK(!may_include("report/rules/host/kernel.cpp", "report/plan/offer.hpp"));
  CHECK(!may_include("report/commands/check.cpp", "probes/system/worker.hpp"));
  CHECK(!may_include("probes/peer/server.cpp", "report/engine/finding.hpp"));
  std::size_t includes = 0;
  for (const char* top : {"/cli", "/probes", "/report"}) {
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(std::string(SOURCE_DIRECTORY) + top)) {
      const std::string file = entry.path().lexically_relative(SOURCE_DIRECTORY);
      std::ifstream source(entry.path());
      for (std::string line; entry.is_regular_file() && std::getline(source, line);) {
        if (line.starts_with("#include \"")) {
          CHECK_MESSAGE(may_include(file, split(line, "\"").at(1)), file, ": ", line);
          ++includes;
        }
      }
    }
  }
  CHECK(includes > 100);
}
