#include "tests/unit/scenarios.hpp"

#include <doctest/doctest.h>

#include <set>

#include "report/commands/commands.hpp"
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
      CAPTURE(finding.id());
      fired.insert(finding.id());
      CHECK(!finding.summary.empty());
      CHECK(!finding.evidence.empty());
      CHECK(!finding.fixes.empty());
    }
  }
  for (const FindingKind* kind : catalogue()) {
    CHECK_MESSAGE(fired.erase(std::string(kind->id)) == 1, kind->id);
  }
  CHECK_MESSAGE(fired.empty(),
                "a kind is in no RuleSet: ", join({fired.begin(), fired.end()}, " "));
}

TEST_CASE("the verdict, the status and the exit status agree, whatever is ignored") {
  for (const auto& scenario : all_scenarios()) {
    CAPTURE(std::string(scenario.name));
    const Report report = scenario.report();
    CHECK((report.exit_status() == 1) == (report.status() == Status::fail));
    if (report.lead() == nullptr) {
      continue;
    }
    CHECK(mentions(report.verdict, report.lead()->summary));

    Options ignoring = report.options;
    for (const auto& finding : report.findings) {
      ignoring.ignore.push_back(finding.id());
    }
    const Report quiet = judge(*report.facts, ignoring);
    // Ignoring the fault of one port can uncover another finding, such as too few ports.
    const Finding* reason = quiet.lead() != nullptr ? quiet.lead() : report.lead();
    const bool gives_reason = mentions(quiet.verdict, reason->summary);
    CHECK((quiet.status() == Status::ok) == !gives_reason);
    CHECK((quiet.exit_status() == 1) == (gives_reason && reason->severity == Severity::fail));
  }
}

TEST_CASE("each scenario's text report is its golden file") {
  Strings files;
  for (const auto& scenario : all_scenarios()) {
    check_golden(files.emplace_back(std::string(scenario.name) + ".txt"),
                 render_text(scenario.report(), {.verbose = true}));
  }
  Strings present = *FileTree().list(golden_directory, ".txt");
  std::ranges::sort(files);
  std::ranges::sort(present);
  CHECK(present == files);
}
