#pragma once

#include "report/rules/mesh/mesh_assessment.hpp"

namespace rdmadoctor {

// The summaries, evidence and fixes for the failures of one diagnosis.
class FailureDescriptions {
 public:
  FailureDescriptions(const MeshAssessment& mesh, const Diagnosis& diagnosis)
      : cluster_(mesh.cluster), options_(mesh.options), diagnosis_(diagnosis) {}

  // The cause of most of these failures. With a faulty member, `blocked_out` means away from it.
  [[nodiscard]] PathFault commonest(const PairResults& failures,
                                    std::optional<Member> faulty = {}) const;
  // "RDMA packets do not pass between", to be followed by the hosts or ports.
  [[nodiscard]] std::string headline(PathFault kind, bool one_end) const;
  // "node1 mlx5_0/1 and node2 mlx5_0/1: 12.0 Gb/s, where the median is 92.4 Gb/s"
  [[nodiscard]] std::string line_about(const PairResult& failure) const;
  // `at` is the faulty member, if there is one.
  [[nodiscard]] Fixes fixes(PathFault kind, const PairResult& example,
                            std::optional<Member> at) const;
  [[nodiscard]] BadPort end_of(Member member) const;

 private:
  [[nodiscard]] PairFailure failure_in(const PairResult& failure) const;
  [[nodiscard]] std::string figures_in(const PairResult& failure) const;
  [[nodiscard]] Fixes unblock(Member port_number, const std::string& where) const;
  [[nodiscard]] Fix test_with_peer(const PairResult& example) const;

  const Cluster& cluster_;
  const Options& options_;
  const Diagnosis& diagnosis_;
};

}  // namespace rdmadoctor
