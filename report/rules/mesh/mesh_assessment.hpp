#pragma once

#include "report/engine/mesh_summary.hpp"
#include "report/rules/mesh/symptoms.hpp"

namespace rdmadoctor {

using RankList = std::vector<std::uint32_t>;

// Whether a finding is reason to take the hosts that it is about out of service.
enum class HostsAre { bad, only_named };

// A cluster's facts, and what the rules have made of them so far.
class MeshAssessment {
 public:
  MeshAssessment(const MeshRun& run, const Options& asked);

  // Sets the finding's `host` if there is one, and `ignored`.
  void add(Finding finding, const RankList& ranks, HostsAre hosts_are);
  [[nodiscard]] bool is_bad(std::uint32_t rank) const { return summary.ranks[rank].bad; }
  [[nodiscard]] std::size_t arrived() const;

  const Cluster cluster;
  const Options& options;
  std::vector<Finding> findings;
  Strings notes;
  MeshSummary summary;
};

// Once, and not beyond as many as one host may have: names can differ on every host.
void add_subject_to(Strings& subjects, const std::string& subject);

// In this order, since a host that is known to be bad is not reported again for what follows.
void examine_attendance(MeshAssessment& mesh);
void examine_own_findings(MeshAssessment& mesh);
void examine_diagnosis(MeshAssessment& mesh, const Diagnosis& diagnosis);
void examine_unpaired_ports(MeshAssessment& mesh);
void examine_drift(MeshAssessment& mesh);

// Adds the measurements to the summary.
void summarise_figures(MeshAssessment& mesh);

}  // namespace rdmadoctor
