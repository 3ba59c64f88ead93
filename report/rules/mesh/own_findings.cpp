#include "report/rules/mesh/mesh_assessment.hpp"
#include "report/rules/path/two_ends.hpp"

namespace rdmadoctor {
namespace {

// One kind of finding, and all the ranks that reported it of their own machines.
struct SharedFinding {
  const FindingKind* kind;
  Impact impact;
  RankList ranks;
  Strings subjects;
  std::map<std::string, RankList> ranks_by_summary;
};

std::vector<SharedFinding> gather_own_findings(const Cluster& cluster) {
  std::vector<SharedFinding> shared;
  for (std::uint32_t rank = 0; rank < cluster.size(); ++rank) {
    for (const auto& own : cluster.profile(rank).findings) {
      // Another release may know findings that this one does not.
      const FindingKind* kind =
          find_kind(own.id) != nullptr ? find_kind(own.id) : &kinds::mesh_host;
      const auto severity = enum_named<Severity>(own.severity);
      const Impact impact = severity == Severity::fail   ? Impact::failure
                            : severity == Severity::info ? Impact::note
                                                         : Impact::warning;
      auto* found = find_where(
          shared, [&](const SharedFinding& it) { return it.kind == kind && it.impact == impact; });
      SharedFinding& entry =
          found != nullptr ? *found : shared.emplace_back(SharedFinding{kind, impact});
      if (entry.ranks.empty() || entry.ranks.back() != rank) {
        entry.ranks.push_back(rank);
      }
      entry.ranks_by_summary[own.summary].push_back(rank);
      for (const auto& subject : own.subjects) {
        add_subject_to(entry.subjects, subject);
      }
    }
  }
  return shared;
}

// The evidence and the fixes come from our own rules, applied to the facts of one of the ranks.
bool explain_by_example(const MeshAssessment& mesh, const SharedFinding& shared, Fault& finding) {
  for (const auto& [rank, machine] : mesh.cluster.run.examples) {
    if (!std::ranges::binary_search(shared.ranks, rank)) {
      continue;
    }
    const auto findings = findings_of_rank(assess({machine, mesh.options}));
    if (const Fault* found =
            find_where(findings, [&](const Fault& it) { return it.kind->id == shared.kind->id; })) {
      for (const auto& line : found->evidence) {
        finding.evidence.push_back(
            shared.ranks.size() == 1 ? line : fmt::format("{}: {}", mesh.cluster.name(rank), line));
      }
      finding.fixes = found->fixes;
      return true;
    }
  }
  return false;
}

void report_shared_finding(MeshAssessment& mesh, const SharedFinding& shared) {
  std::vector<std::pair<std::string, RankList>> variants(shared.ranks_by_summary.begin(),
                                                         shared.ranks_by_summary.end());
  std::ranges::stable_sort(variants, std::greater(),
                           [](const auto& it) { return it.second.size(); });
  const auto lines = first_few(variants, [&](const auto& variant) {
    const bool everywhere = variant.second.size() == mesh.cluster.size();
    return fmt::format("on {}: {}",
                       everywhere ? "every host" : listing(mesh.cluster.names(variant.second), 3),
                       variant.first);
  });
  Fault finding(shared.kind, shared.impact, shared.subjects, lines[0],
                {lines.begin() + 1, lines.end()});
  if (!explain_by_example(mesh, shared, finding)) {
    finding.evidence.emplace_back("the rank reported this about its own machine");
    finding.fixes = {{"that host", "this gives the evidence and the fix", {"rdmadoctor check"}}};
  }
  // What most ranks share comes from the image, the job or the site, not from a bad host.
  const bool is_exception =
      2 * shared.ranks.size() <= mesh.arrived() && shared.impact != Impact::note;
  mesh.add(std::move(finding), shared.ranks, is_exception ? HostsAre::bad : HostsAre::only_named,
           Side::local);
}

}  // namespace

void examine_own_findings(MeshAssessment& mesh) {
  for (const auto& shared : gather_own_findings(mesh.cluster)) {
    report_shared_finding(mesh, shared);
  }
}

Findings findings_of_rank(const Assessment& host) {
  return findings_of(host, relevance_to_path);
}

}  // namespace rdmadoctor
