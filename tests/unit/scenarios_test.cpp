#include "tests/unit/scenarios.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <set>

#include "report/formats/formats.hpp"

using namespace rdmadoctor;

TEST_CASE("each scenario gives exactly its findings and every id has one") {
  std::set<std::string> fired;
  for (const auto& scenario : all_scenarios()) {
    CAPTURE(std::string(scenario.name));
    const Report report = scenario.report();
    CHECK(findings_of(report) == scenario.findings);
    CHECK(!report.error);
    for (const auto& finding : report.findings) {
      CAPTURE(finding.id);
      fired.insert(finding.id);
      CHECK(!finding.summary.empty());
      CHECK(!finding.evidence.empty());
      CHECK(!finding.fixes.empty());
    }
  }
  for (const auto& id : finding_ids()) {
    CHECK_MESSAGE(fired.contains(id), id);
  }
}

// With RDMADOCTOR_REWRITE_GOLDEN set, it writes the files instead, for `git diff` to show.
TEST_CASE("each scenario's text report is its golden file") {
  const std::string directory = SOURCE_DIRECTORY "/tests/unit/golden/";
  Strings files;
  for (const auto& scenario : all_scenarios()) {
    const std::string file = files.emplace_back(std::string(scenario.name) + ".txt");
    CAPTURE(file);
    const auto text = render_text(scenario.report(), {.verbose = true});
    if (std::getenv("RDMADOCTOR_REWRITE_GOLDEN") != nullptr) {
      std::ofstream(directory + file) << text;
    }
    CHECK(FileTree().read(directory + file).value_or("no such file") == text);
  }
  Strings present = *FileTree().list(directory, ".txt");
  std::ranges::sort(files);
  std::ranges::sort(present);
  CHECK(present == files);
}
