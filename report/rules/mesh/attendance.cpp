#include "report/engine/assessment.hpp"
#include "report/engine/words.hpp"
#include "report/rules/mesh/mesh_assessment.hpp"

namespace rdmadoctor {
namespace {

RankList ranks_that_are(Presence presence, const Cluster& cluster) {
  RankList ranks;
  for (std::uint32_t rank = 0; rank < cluster.size(); ++rank) {
    if (cluster.run.ranks[rank].presence == presence) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

void report_absent_ranks(MeshAssessment& mesh, const RankList& ranks) {
  const Cluster& cluster = mesh.cluster;
  Finding finding{
      .id = "mesh.absent",
      .severity = Severity::fail,
      .side = Side::path,
      .summary = fmt::format("{} never joined", listing(cluster.names(ranks))),
      .evidence = {fmt::format("{} of {} ranks came in {:g} s", mesh.arrived(), cluster.size(),
                               mesh.options.mesh.value_or(MeshOptions{})
                                   .join_timeout_s.value_or(default_join_timeout_s))},
      .fixes = {{"job",
                 "read what those ranks printed; if they were only slow to start, allow more time "
                 "with --join-timeout"}}};
  append(finding.evidence, cluster.run.refusals);
  // If most are missing, the fault is at rank 0 or in how the job was started.
  const bool most = 2 * ranks.size() >= cluster.size();
  if (most && cluster.run.refusals.empty()) {
    finding.fixes.push_back(
        {cluster.name(0),
         fmt::format("check that the others can resolve its name and reach its TCP port {}",
                     cluster.run.port)});
  }

  mesh.add(std::move(finding), ranks, most ? HostsAre::only_named : HostsAre::bad);
}

void report_lost_ranks(MeshAssessment& mesh, const RankList& ranks, bool hung) {
  const Cluster& cluster = mesh.cluster;
  mesh.add({.id = "mesh.lost",
            .severity = Severity::fail,
            .side = Side::path,
            .summary = fmt::format("{} {} during the run", listing(cluster.names(ranks)),
                                   hung ? "stopped answering" : "died"),
            .evidence = first_few(ranks,
                                  [&](std::uint32_t rank) {
                                    return fmt::format("rank {}, {}", rank,
                                                       cluster.run.ranks[rank].loss);
                                  }),
            .fixes = {{"that host",
                       hung ? "see whether it is up, and what its kernel last said"
                            : "read the rank's output, and look for a crash or the OOM killer",
                       {"dmesg | tail"},
                       true}}},
           ranks, HostsAre::bad);
}

}  // namespace

void examine_attendance(MeshAssessment& mesh) {
  // Ranks that --timeout gave no time to join are not at fault.
  const MeshRun& run = mesh.cluster.run;
  if (const auto absent = ranks_that_are(Presence::absent, mesh.cluster);
      !absent.empty() && !(run.out_of_time && run.rounds == 0)) {
    report_absent_ranks(mesh, absent);
  }
  for (const Presence loss : {Presence::died, Presence::hung}) {
    if (const auto lost = ranks_that_are(loss, mesh.cluster); !lost.empty()) {
      report_lost_ranks(mesh, lost, loss == Presence::hung);
    }
  }
}

}  // namespace rdmadoctor
