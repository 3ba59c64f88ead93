#include <set>

#include "report/engine/assessment.hpp"
#include "report/engine/words.hpp"
#include "report/rules/mesh/descriptions.hpp"
#include "report/rules/mesh/splits.hpp"

namespace rdmadoctor {
namespace {

class BlameRules {
 public:
  BlameRules(MeshAssessment& mesh, const Diagnosis& diagnosis)
      : mesh_(mesh), cluster_(mesh.cluster), diagnosis_(diagnosis), describe_(mesh, diagnosis) {}

  void judge() {
    const Blame& blame = diagnosis_.blame;
    report_faulty_members();
    for (const Split& split : find_splits(cluster_, diagnosis_)) {
      report_split(split);
    }
    if (!blame.pairs.empty()) {
      report_pairs(blame.pairs);
    }
    if (!blame.undecided.empty()) {
      report_undecided(blame.undecided);
    }
    if (blame.recovered > 0 && !diagnosis_.of_outliers()) {
      mesh_.notes.push_back(
          fmt::format("{} failed once, and passed on a retest.", counted(blame.recovered, "path")));
    }
  }

 private:
  using FaultyMembers = std::vector<const FaultyMember*>;

  [[nodiscard]] std::uint32_t rank_of(Member member) const {
    return diagnosis_.rank_of(member, cluster_);
  }

  // A failure's id says what is to blame; that of a figure says which figure.
  [[nodiscard]] Finding finding_about(const char* failure_id, std::string summary) const {
    const Symptom symptom = diagnosis_.symptom;
    return {.id = symptom == Symptom::below_expectation ? "path.slow"
                  : symptom == Symptom::low_bandwidth   ? "mesh.slow"
                  : symptom == Symptom::high_latency    ? "mesh.latency"
                                                        : failure_id,
            .severity = diagnosis_.of_outliers() ? Severity::warn : Severity::fail,
            .side = Side::path,
            .summary = std::move(summary)};
  }

  void add_subject(Finding& finding, Member member) const {
    if (diagnosis_.of_ports()) {
      add_subject_to(finding.subjects, cluster_.port(member).subject);
    }
  }

  static const PairResult& most_telling(const PairResults& failures) {
    const PairResult* retest = find_where(failures, [](const PairResult& it) { return it.retest; });
    return retest != nullptr ? *retest : failures.at(0);
  }

  // One finding for each cause: for the hosts that have it on every port, and for single ports.
  void report_faulty_members() {
    std::map<std::uint32_t, std::size_t> bad_ports;
    for (const auto& faulty : diagnosis_.blame.faulty_members) {
      ++bad_ports[rank_of(faulty.member)];
    }
    std::map<std::pair<bool, PathFault>, FaultyMembers> by_cause;
    for (const auto& faulty : diagnosis_.blame.faulty_members) {
      const auto rank = rank_of(faulty.member);
      const bool whole =
          !diagnosis_.of_ports() || bad_ports[rank] == cluster_.profile(rank).ports.size();
      by_cause[{whole, describe_.commonest(faulty.failures, faulty.member)}].push_back(&faulty);
    }
    for (const auto& [cause, faulty_members] : by_cause) {
      report_cause(faulty_members, cause.second, cause.first);
    }
  }

  void report_cause(const FaultyMembers& faulty_members, PathFault kind, bool whole_hosts) {
    RankList ranks;
    Strings ports;
    for (const FaultyMember* faulty : faulty_members) {
      const BadPort end = describe_.end_of(faulty->member);
      ranks.push_back(rank_of(faulty->member));
      ports.push_back(fmt::format("{} of {}", end.port, end.host));
      if (diagnosis_.of_ports()) {
        mesh_.summary.bad_ports.push_back(end);
      }
    }
    Finding finding =
        finding_about(whole_hosts ? "mesh.host" : "mesh.port",
                      fmt::format("{} {}", describe_.headline(kind, true),
                                  listing(whole_hosts ? cluster_.names(ranks) : ports)));
    const FaultyMember& first = *faulty_members[0];
    finding.evidence = {fmt::format("{} was bad with {} of its {}",
                                    whole_hosts ? cluster_.name(ranks[0]) : ports[0],
                                    first.failures.size(), counted(first.partners, "partner")),
                        describe_.line_about(most_telling(first.failures))};
    finding.fixes = describe_.fixes(kind, most_telling(first.failures), first.member);
    for (const FaultyMember* faulty : faulty_members) {
      add_subject(finding, faulty->member);
    }
    mesh_.add(std::move(finding), ranks, HostsAre::bad);
  }

  void report_split(const Split& split) {
    const auto& [groups, rails] = split;
    const PairResults& failures = rails[0]->failures;
    const PathFault kind = describe_.commonest(failures);
    Finding finding = finding_about("mesh.partition",
                                    fmt::format("{} {} groups of hosts, which each do well within",
                                                describe_.headline(kind, false), groups.size()));
    std::vector<Strings> names;
    RankList cut_off;
    for (const auto& group : groups) {
      names.push_back(cluster_.names({group.begin(), group.end()}));
      if (&group != groups.data()) {
        cut_off.insert(cut_off.end(), group.begin(), group.end());
      }
    }
    for (const Partition* rail : rails) {
      add_subject(finding, rail->groups[0][0]);
    }
    finding.evidence = first_few(names, [](const Strings& it) {
      return fmt::format("{}: {}", counted(it.size(), "host"), listing(it));
    });
    finding.evidence.push_back(describe_.line_about(most_telling(failures)));
    finding.fixes = {
        {"network",
         "find what joins the groups: the uplinks, VLANs, routes or partitions of their switches"},
        describe_.fixes(kind, most_telling(failures), {}).back()};
    if (diagnosis_.of_outliers()) {
      finding.severity = Severity::info;  // the network may be built that way
    } else {
      mesh_.summary.partitions.push_back(std::move(names));
    }
    mesh_.add(std::move(finding), cut_off, HostsAre::only_named);
  }

  // Each pair of ranks once, however many of its rails are bad.
  [[nodiscard]] PairResults one_for_each_pair(PairResults failures) const {
    std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
    std::erase_if(failures, [&](const PairResult& it) {
      const std::array ends{rank_of(it.from), rank_of(it.to)};
      return !seen.insert(std::minmax(ends[0], ends[1])).second;
    });
    return failures;
  }

  void add_for_pairs(Finding finding, const PairResults& failures, const PairResults& pairs) {
    append(finding.evidence,
           first_few(pairs, [&](const PairResult& it) { return describe_.line_about(it); }));
    finding.fixes = describe_.fixes(describe_.commonest(failures), pairs[0], {});
    RankList ranks;
    for (const auto& failure : failures) {
      add_subject(finding, failure.from);
      append(ranks, {rank_of(failure.from), rank_of(failure.to)});
    }
    mesh_.add(std::move(finding), ranks, HostsAre::only_named);
  }

  void report_pairs(const PairResults& failures) {
    const PairResults pairs = one_for_each_pair(failures);
    const auto who = pairs.size() == 1
                         ? listing(cluster_.names({rank_of(pairs[0].from), rank_of(pairs[0].to)}))
                         : fmt::format("{} pairs of hosts", pairs.size());
    Finding finding = finding_about(
        "mesh.pair",
        fmt::format("{} {}", describe_.headline(describe_.commonest(failures), false), who));
    if (looks_like_congestion()) {
      finding.severity = Severity::info;
      finding.evidence = {fmt::format("{} more were so only once, as when flows collide",
                                      diagnosis_.blame.recovered)};
    } else {
      for (const auto& failure : failures) {
        mesh_.summary.bad_pairs.push_back(
            {describe_.end_of(failure.from), describe_.end_of(failure.to)});
      }
    }
    add_for_pairs(std::move(finding), failures, pairs);
  }

  // Where many are slow by chance, some are so twice.
  [[nodiscard]] bool looks_like_congestion() const {
    const Blame& blame = diagnosis_.blame;
    return diagnosis_.of_outliers() &&
           blame.recovered >= std::max<std::size_t>(blame.pairs.size(), 3);
  }

  void report_undecided(const PairResults& failures) {
    const PairResults pairs = one_for_each_pair(failures);
    if (pairs.size() == 1) {
      return report_pairs(failures);
    }
    Finding finding = finding_about(
        "mesh.fabric",
        fmt::format("{} {} pairs of hosts, and no host stands out",
                    describe_.headline(describe_.commonest(failures), false), pairs.size()));
    finding.evidence = {"too little works beside them to tell the good from the bad"};
    add_for_pairs(std::move(finding), failures, pairs);
  }

  MeshAssessment& mesh_;
  const Cluster& cluster_;
  const Diagnosis& diagnosis_;
  FailureDescriptions describe_;
};

}  // namespace

void examine_diagnosis(MeshAssessment& mesh, const Diagnosis& diagnosis) {
  BlameRules(mesh, diagnosis).judge();
}

}  // namespace rdmadoctor
