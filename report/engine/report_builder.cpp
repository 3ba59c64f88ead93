#include "report/engine/report_builder.hpp"

#include <tuple>

#include "report/engine/words.hpp"

namespace rdmadoctor {
namespace {

std::string sentence(std::string_view clause, std::string_view joiner, const Finding* reason) {
  if (reason == nullptr) {
    return fmt::format("{}.", clause);
  }
  return fmt::format("{}{}{}{}.", clause, joiner, reason->side == Side::peer ? "on the peer, " : "",
                     reason->summary);
}

}  // namespace

void ReportBuilder::mark_and_sort(Findings& findings) const {
  for (auto& finding : findings) {
    finding.ignored |= options().ignores(finding.kind->id);
  }
  std::ranges::stable_sort(findings, {}, [&](const Finding& it) {
    return std::tuple(it.ignored, -severity_rank(it.severity),
                      std::ranges::find(catalogue_, it.kind->id, &FindingKind::id));
  });
}

void ReportBuilder::add_findings(Findings findings) {
  std::ranges::move(findings, std::back_inserter(report.findings));
  mark_and_sort(report.findings);
}

void ReportBuilder::add_check(std::string_view id, Findings findings,
                              std::optional<Check> otherwise) {
  mark_and_sort(findings);
  if (!findings.empty() && findings[0].counts()) {
    const bool fails = findings[0].severity == Severity::fail;
    report.checks.push_back(
        {std::string(id), fails ? CheckStatus::fail : CheckStatus::warn, findings[0].summary});
  } else if (otherwise) {
    report.checks.push_back(std::move(*otherwise));
  }
  add_findings(std::move(findings));
}

bool ReportBuilder::failed() const {
  return report.lead() != nullptr && report.lead()->severity == Severity::fail;
}

void ReportBuilder::conclude(const Answer& answer, const std::string& why_unknown) {
  const Finding* failure =
      find_where(report.findings, [](auto& it) { return it.severity == Severity::fail; });
  report.answer_is_no = failed() || (!answer.shown && failure != nullptr);
  if (report.answer_is_no) {
    report.verdict = answer.shown && !answer.partly.empty()
                         ? sentence(answer.partly, ", but ", failure)
                         : sentence(answer.no, ". Cause: ", failure);
  } else if (answer.shown) {
    report.verdict = sentence(answer.yes, ". Warning: ", report.lead());
    // A step of `peer` is failed by any test, even one that then passed or whose finding is
    // ignored.
    for (Check& check : report.checks) {
      check.status = check.status == CheckStatus::fail ? CheckStatus::ok : check.status;
    }
  } else {
    report.error = {ErrorCode::inconclusive, "cannot tell: " + why_unknown};
  }
  if (report.answer_is_no && !failed()) {
    report.notes.push_back(fmt::format(
        "{} is ignored, but nothing was shown to work, so the answer is still no.", failure->id()));
  }
}

}  // namespace rdmadoctor
