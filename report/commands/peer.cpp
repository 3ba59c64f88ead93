#include "report/commands/conclusion.hpp"
#include "report/commands/judge.hpp"
#include "report/engine/severity.hpp"
#include "report/engine/words.hpp"
#include "report/rules/path/two_ends.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

// A rail that should connect and does not is a failure, whatever else works.
std::vector<Finding> findings_at(const Examination& exam, const std::vector<TestRecord>& tests,
                                 EndResult TestRecord::* end) {
  auto findings = weigh(exam, bears_on_two_ends);
  const bool failed_here =
      std::ranges::any_of(tests, [&](const TestRecord& it) { return (it.*end).failed(); });
  for (auto& finding : findings) {
    if (failed_here && (finding.id.starts_with("probe.") || finding.id == "cgroup.limit" ||
                        finding.id == "device.removed")) {
      finding.severity = Severity::fail;
    }
  }
  return findings;
}

void add_peer_findings(const TwoEnds& ends, Report& report) {
  for (auto& finding : findings_at(ends.remote, ends.tests, &TestRecord::remote)) {
    finding.side = Side::peer;
    finding.host = ends.remote.machine.place.hostname;
    finding.ignored = contains(report.options.ignore, finding.id);
    for (auto& fix : finding.fixes) {
      fix.where = fix.where == "host" ? "peer" : fix.where;
    }
    report.findings.push_back(std::move(finding));
  }
}

// A cause that several rails share is reported once.
void merge_rails(std::vector<Finding>& findings) {
  std::vector<Finding> merged;
  for (auto& finding : findings) {
    Finding* first = find_where(merged, [&](const Finding& it) {
      return finding.side == Side::path && it.id == finding.id && it.severity == finding.severity;
    });
    if (first == nullptr) {
      merged.push_back(std::move(finding));
      continue;
    }
    append(first->subjects, finding.subjects);
    if (first->evidence.size() < 12) {
      first->evidence.push_back("also: " + finding.summary);
    }
  }
  findings = std::move(merged);
}

void conclude_peer(const TwoEnds& ends, Report& report) {
  const TestKind last_measured = report.options.traffic.only.value_or(TestKind::bandwidth);
  const auto working = std::ranges::count_if(ends.rails, [&](const Rail& rail) {
    return std::ranges::any_of(ends.tests_of(rail), [&](auto* it) {
      return it->plan.spec.kind == last_measured && it->passed();
    });
  });
  const auto rails = static_cast<std::size_t>(working) == ends.rails.size()
                         ? counted(ends.rails.size(), "rail")
                         : fmt::format("{} of {} rails", working, ends.rails.size());
  if (std::ranges::count(report.findings, Severity::fail, &Finding::severity) == 0) {
    if (working == 0) {
      report.error = {ErrorCode::inconclusive, "no test could be finished, and no cause was found"};
    } else {
      report.verdict =
          fmt::format("RDMA works between here and {}, on {}.", ends.peer_name(), rails);
    }
  } else if (working > 0) {
    report.verdict =
        fmt::format("RDMA to {} carries data on {}, but not all is well.", ends.peer_name(), rails);
  } else {
    report.verdict = ends.peer.failure || ends.peer.refusal
                         ? fmt::format("RDMA to {} could not be tested.", ends.peer_name())
                         : fmt::format("RDMA to {} does not work.", ends.peer_name());
  }
  if (std::ranges::any_of(ends.tests, [&](const TestRecord& it) {
        return !it.passed() && (memlock_too_low_for_rsocket(ends.local.machine, it.plan.spec) ||
                                memlock_too_low_for_rsocket(ends.remote.machine, it.plan.spec));
      })) {
    report.notes.emplace_back(
        "An rsocket pins over 256 KiB, so the memlock limit stops it where rdma_cm works.");
  }
  if (ends.peer.secret_unused) {
    report.notes.emplace_back(
        "The server asked for no secret, so anyone who can reach it can use it.");
  }
}

}  // namespace

Report judge_peer(Facts facts, const Options& options) {
  Report report{.options = options};
  TwoEnds ends(facts, options);
  examine_control(ends);
  examine_pairing(ends);
  examine_rails(ends);
  examine_expectations(ends.local, facts.tests);
  report.findings = findings_at(ends.local, facts.tests, &TestRecord::local);
  for (auto& finding : report.findings) {
    finding.side = catalogue_entry(finding.id).layer == Layer::path ? Side::path : Side::local;
  }
  merge_rails(report.findings);
  add_peer_findings(ends, report);
  sort_findings(report.findings);
  report.checks = rung_checks(ends);
  report.devices = make_inventory(ends.local);
  for (const auto& record : facts.tests) {
    report.tests.push_back(summarise(record, facts.machine));
  }
  conclude_peer(ends, report);
  withhold_verdict_if_cut_short(ends.local, report);
  report.facts = std::move(facts);
  return report;
}

}  // namespace rdmadoctor
