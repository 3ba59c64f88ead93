#include "report/rules/mesh/mesh_assessment.hpp"

namespace rdmadoctor {

const FindingKind mesh_absent(
    "mesh.absent", Layer::path, "a rank never joined",
    "Rank 0 waited for it until --join-timeout. It was not started, was still starting, could not "
    "reach rank 0's TCP port, or was refused for a wrong secret or size.",
    "Read what that rank printed. If most ranks are absent, check rank 0's name and firewall.");

const FindingKind mesh_lost(
    "mesh.lost", Layer::path, "a rank died or hung during the run",
    "Its connection to rank 0 closed, or it sent nothing for 15 seconds. Its partners are not "
    "blamed for those failed tests, and the others finish without it.",
    "Read its output and its kernel log: look for a crash, the OOM killer, or a link that went "
    "down.");

namespace {

RankList ranks_that_are(Presence presence, const Cluster& cluster) {
  return cluster.ranks_where([&](auto it) { return cluster.run.ranks[it].presence == presence; });
}

void report_absent_ranks(MeshAssessment& mesh, const RankList& ranks) {
  const Cluster& cluster = mesh.cluster;
  Fault fault(
      &mesh_absent, Impact::failure, {},
      fmt::format("{} never joined", listing(cluster.names(ranks))),
      {fmt::format("{} of {} ranks joined in {:g} s", mesh.arrived(), cluster.size(),
                   mesh.options.mesh.value_or(MeshOptions{})
                       .join_timeout_s.value_or(default_join_timeout_s))},
      {Fix("job",
           "read what those ranks printed; if they were only slow to start, allow more time "
           "with --join-timeout")});
  append(fault.evidence, cluster.run.refusals);
  // If most are missing, the fault is at rank 0 or in how the job was started.
  const bool most = 2 * ranks.size() >= cluster.size();
  if (most && cluster.run.refusals.empty()) {
    fault.fixes.push_back(
        {cluster.name(0),
         fmt::format("check that the others can resolve its name and reach its TCP port {}",
                     cluster.run.port)});
  }

  mesh.add(std::move(fault), ranks, most ? HostsAre::only_named : HostsAre::bad);
}

void report_lost_ranks(MeshAssessment& mesh, const RankList& ranks, bool hung) {
  const Cluster& cluster = mesh.cluster;
  mesh.add(Fault(&mesh_lost, Impact::failure, {},
                 fmt::format("{} {} during the run", listing(cluster.names(ranks)),
                             hung ? "stopped answering" : "died"),
                 first_few(ranks,
                           [&](std::uint32_t rank) {
                             return fmt::format("rank {}, {}", rank, cluster.run.ranks[rank].loss);
                           }),
                 {Fix("that host",
                      hung ? "see whether it is up, and read the end of its kernel log"
                           : "read the rank's output, and look for a crash or the OOM killer",
                      {"dmesg | tail"}, true)}),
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

const RuleSet attendance_rules({&mesh_absent, &mesh_lost});

}  // namespace rdmadoctor
