#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::probe_timeout(
    "probe.timeout", Layer::kernel, "a call into the RDMA stack did not return",
    "A driver, a provider library or ibacm blocked, or --timeout ran out. A program that makes the "
    "same call would hang. The evidence names the call; other devices are still checked.",
    "Read the kernel log for the device. If ibacm is named, restart it. If the limit was "
    "--timeout, raise it.");

const FindingKind kinds::probe_crashed(
    "probe.crashed", Layer::kernel, "a call into the RDMA stack crashed",
    "The process that made the call died, as any program would. The usual cause is a provider "
    "library from another build than libibverbs.",
    "Install libibverbs and its providers from one release, and keep other copies out of "
    "LD_LIBRARY_PATH.");
const FindingKind kinds::run_timed_out = probe_timeout;

namespace {

using Incidents = std::vector<Incident>;

Incidents of_kinds(const MachineView& host, std::initializer_list<IncidentKind> wanted) {
  return only(host.incidents, [&](const Incident& it) { return contains(wanted, it.kind); });
}

// Empty if an incident concerns the whole machine.
Strings subjects_in(const Incidents& incidents) {
  const Strings subjects =
      distinct_texts_of(incidents, [](const auto& incident) { return incident.subject; });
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
  return fmt::format("{} {}{}", incidents[0].step.empty() ? "a probe" : incidents[0].step.c_str(),
                     verb, subjects.empty() ? "" : " on " + listing(subjects));
}

void report_hangs(const MachineView& host, Results& out, const Incidents& hangs) {
  Fault fault(&kinds::probe_timeout, Impact::blocks, subjects_in(hangs),
              what_happened(hangs, "hangs"), evidence_from(hangs), {read_kernel_log("")});
  // librdmacm waits on ibacm without a timeout, and only in these calls.
  const auto in_ibacm = [](const Incident& it) {
    return contains(std::array{Call::rdma_getaddrinfo, Call::rdma_resolve_route, Call::rconnect},
                    it.step.as_call());
  };
  if (!host.machine.ibacm.empty() && std::ranges::all_of(hangs, in_ibacm)) {
    fault.impact = Impact::failure;
    fault.summary = what_happened(hangs, "hangs") + ": ibacm does not answer";
    fault.evidence.push_back(
        fmt::format("librdmacm asks ibacm at {}, and waits without a timeout", host.machine.ibacm));
    fault.fixes = {as_root("restart ibacm, or stop it and its socket if nothing needs it",
                           {"systemctl restart ibacm"})};
  }
  out.add(std::move(fault));
}

void examine_incidents(const MachineView& host, Results& out) {
  if (const auto hangs =
          of_kinds(host, {IncidentKind::timeout, IncidentKind::abandoned, IncidentKind::unknown});
      !hangs.empty()) {
    report_hangs(host, out, hangs);
  }
  if (const auto cut = of_kinds(host, {IncidentKind::out_of_time}); !cut.empty()) {
    out.add(
        kinds::run_timed_out, Impact::blocks, subjects_in(cut),
        fmt::format("the limit of {:g} s ran out{}", host.options.timeout_s.value_or(0),
                    cut[0].step.empty() ? "" : " during " + cut[0].step),
        evidence_from(cut),
        {{"shell", "allow more time with --timeout, or check less with --device or --no-traffic"}});
  }
  const auto crashes_by = [&](int error) {
    return only(of_kinds(host, {IncidentKind::crash}),
                [&](const Incident& it) { return it.error == error; });
  };
  if (const auto kills = crashes_by(ECANCELED); !kills.empty()) {
    out.add(kinds::probe_crashed, Impact::blocks, subjects_in(kills),
            what_happened(kills, "was killed by another process"), evidence_from(kills),
            {as_root("find what sent SIGKILL, such as systemd-oomd or a scheduler",
                     {"journalctl -n 50"})});
  }
  if (const auto crashes = crashes_by(0); !crashes.empty()) {
    auto fixes = install_package(host.machine, &Packages::verbs, true);
    if (host.machine.process.variable("LD_LIBRARY_PATH")) {
      fixes.insert(fixes.begin(),
                   {"shell", "try the system's own libraries", {"unset LD_LIBRARY_PATH"}});
    }
    out.add(kinds::probe_crashed, Impact::blocks, subjects_in(crashes),
            what_happened(crashes, "crashes"), evidence_from(crashes), fixes);
  }
}

}  // namespace

const RuleSet incident_rules({&kinds::probe_timeout, &kinds::probe_crashed}, examine_incidents,
                             nullptr, Needs::nothing);

}  // namespace rdmadoctor
