#pragma once

#include "report/rules/mesh/mesh_assessment.hpp"

namespace rdmadoctor {

// Puts the bad results of one diagnosis into words.
class FailureDescriptions {
 public:
  FailureDescriptions(const MeshAssessment& mesh, const Diagnosis& diagnosis)
      : cluster_(mesh.cluster), options_(mesh.options), diagnosis_(diagnosis) {}

  // What most of them have in common. Seen from a culprit, `out` is away from it.
  [[nodiscard]] PathFault commonest(const PairResults& failures,
                                    std::optional<Member> faulty = {}) const;
  // "RDMA packets do not pass between", to be followed by who.
  [[nodiscard]] std::string headline(PathFault kind, bool one_end) const;
  // "node1 mlx5_0/1 and node2 mlx5_0/1: 12.0 Gb/s, against the usual 92.4 Gb/s"
  [[nodiscard]] std::string line_about(const PairResult& failure) const;
  // `at` is the culprit, if there is one.
  [[nodiscard]] Fixes fixes(PathFault kind, const PairResult& example,
                            std::optional<Member> at) const;
  [[nodiscard]] BadPort end_of(Member member) const;

 private:
  [[nodiscard]] PairFailure trouble_in(const PairResult& failure) const;
  [[nodiscard]] std::string figures_in(const PairResult& failure) const;
  [[nodiscard]] Fixes unblock(const PairResult& example, std::optional<Member> at,
                              const std::string& where) const;
  [[nodiscard]] Fix look_closer(const PairResult& example) const;

  const Cluster& cluster_;
  const Options& options_;
  const Diagnosis& diagnosis_;
};

}  // namespace rdmadoctor
