#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

using Incidents = std::vector<Incident>;

Incidents of_kinds(const Examination& exam, std::initializer_list<IncidentKind> kinds) {
  Incidents found = exam.incidents;
  std::erase_if(found, [&](const Incident& it) { return !contains(kinds, it.kind); });
  return found;
}

// Empty when one of them concerns the whole machine.
Strings subjects_in(const Incidents& incidents) {
  Strings subjects;
  for (const auto& incident : incidents) {
    add_once(subjects, incident.subject);
  }
  return contains(subjects, "") ? Strings() : subjects;
}

Strings evidence_from(const Incidents& incidents) {
  auto evidence = first_few(incidents, [](const Incident& it) {
    const auto who = it.subject.empty() ? "" : it.subject + ": ";
    return it.step.empty() ? who + "not tried" : fmt::format("{}{}: {}", who, it.step, it.detail);
  });
  evidence.erase(std::ranges::unique(evidence).begin(), evidence.end());
  for (const auto& line : split(incidents[0].output, "\n")) {
    if (evidence.size() < 8) {
      evidence.push_back("it printed: " + line);
    }
  }
  return evidence;
}

std::string what_happened(const Incidents& incidents, std::string_view verb) {
  const auto subjects = subjects_in(incidents);
  return fmt::format("{} {}{}", incidents[0].step.empty() ? "a probe" : incidents[0].step, verb,
                     subjects.empty() ? "" : " on " + listing(subjects));
}

void report_hangs(Examination& exam, const Incidents& hangs) {
  Fault fault{"probe.timeout",      Impact::blocks,
              subjects_in(hangs),   what_happened(hangs, "hangs"),
              evidence_from(hangs), {read_kernel_log("")}};
  // librdmacm waits on ibacm without a timeout, and only in these calls.
  const auto in_ibacm = [](const Incident& it) {
    return it.step == "rdma_getaddrinfo" || it.step == "rdma_resolve_route" ||
           it.step == "rconnect";
  };
  if (!exam.machine.ibacm.empty() && std::ranges::all_of(hangs, in_ibacm)) {
    fault.impact = Impact::failure;
    fault.summary = what_happened(hangs, "hangs") + ": ibacm does not answer";
    fault.evidence.push_back(
        fmt::format("librdmacm asks ibacm at {}, and waits for ever", exam.machine.ibacm));
    fault.fixes = {{"host",
                    "restart ibacm, or stop it and its socket if nothing needs it",
                    {"systemctl restart ibacm"},
                    true}};
  }
  exam.add(std::move(fault));
}

}  // namespace

void examine_incidents(Examination& exam) {
  if (const auto hangs = of_kinds(exam, {IncidentKind::timeout, IncidentKind::abandoned});
      !hangs.empty()) {
    report_hangs(exam, hangs);
  }
  if (const auto cut = of_kinds(exam, {IncidentKind::out_of_time}); !cut.empty()) {
    exam.add({"probe.timeout",
              Impact::blocks,
              subjects_in(cut),
              fmt::format("the limit of {:g} s ran out{}", exam.options.timeout_s.value_or(0),
                          cut[0].step.empty() ? "" : " during " + cut[0].step),
              evidence_from(cut),
              {{"shell",
                "allow more time with --timeout, or check less with --device or --no-traffic"}}});
  }
  if (const auto crashes = of_kinds(exam, {IncidentKind::crash}); !crashes.empty()) {
    auto fixes = install_package(exam.machine.place, Package::verbs, true);
    if (const auto path = exam.machine.process.variable("LD_LIBRARY_PATH")) {
      fixes.insert(fixes.begin(),
                   {"shell", "try the system's own libraries", {"unset LD_LIBRARY_PATH"}});
    }
    exam.add({"probe.crashed", Impact::blocks, subjects_in(crashes),
              what_happened(crashes, "crashes"), evidence_from(crashes), fixes});
  }
}

}  // namespace rdmadoctor
