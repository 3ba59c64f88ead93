#include "report/commands/mesh.hpp"

#include <set>

#include "report/engine/severity.hpp"
#include "report/engine/words.hpp"
#include "report/rules/mesh/mesh_assessment.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t most_hosts_in_a_command = 16;

class MeshJudge {
 public:
  MeshJudge(const Facts& facts, Report& report)
      : mesh_(facts.mesh.value(), report.options),
        cluster_(mesh_.cluster),
        place_(facts.machine.place),
        report_(report) {}

  void judge() {
    summarise_figures(mesh_);
    examine();
    list_bad_hosts();
    report_.findings = std::move(mesh_.findings);
    sort_findings(report_.findings);
    report_.notes = std::move(mesh_.notes);
    note_what_was_not_tested();
    conclude();
    report_.mesh = std::move(mesh_.summary);
  }

 private:
  // A check's status is that of the worst finding that its rules add.
  template <class Rules>
  void check(const char* id, std::string passed, bool needs_tests, Rules rules) {
    const auto before = mesh_.findings.size();
    rules();
    Check result{id, CheckStatus::ok, std::move(passed)};
    for (const Finding& finding : std::span(mesh_.findings).subspan(before)) {
      const auto status =
          finding.severity == Severity::fail ? CheckStatus::fail : CheckStatus::warn;
      if (!finding.ignored && finding.severity != Severity::info && status > result.status) {
        result = {id, status, finding.summary};
      }
    }
    if (needs_tests && !measured() && result.status == CheckStatus::ok) {
      result = {.id = id, .status = CheckStatus::skip, .reason = "no two ranks could be measured"};
    }
    report_.checks.push_back(std::move(result));
  }

  [[nodiscard]] bool measured() const {
    return std::ranges::any_of(mesh_.summary.ranks,
                               [](const RankSummary& it) { return it.gbit_per_s.has_value(); });
  }

  void examine() {
    const auto diagnoses = diagnose_cluster(cluster_, report_.options);
    const auto examine_symptoms = [&](bool of_figures) {
      for (const auto& diagnosis : diagnoses) {
        if ((diagnosis.symptom > Symptom::no_transfer) == of_figures) {
          examine_diagnosis(mesh_, diagnosis);
        }
      }
    };
    check("ranks", fmt::format("{} joined", counted(mesh_.arrived(), "rank")), false,
          [&] { examine_attendance(mesh_); });
    check("hosts", "each rank's own checks pass", false, [&] { examine_own_findings(mesh_); });
    check("transfers", "verified data passed on every rail that was tested", true, [&] {
      examine_symptoms(false);
      examine_unpaired_ports(mesh_);
    });
    check("performance", "no outlier in bandwidth or latency", true,
          [&] { examine_symptoms(true); });
    check("drift", "the hosts are alike", false, [&] { examine_drift(mesh_); });
  }

  void list_bad_hosts() {
    std::set<std::string> hosts;
    for (const auto& rank : mesh_.summary.ranks) {
      if (rank.bad && rank.host) {
        hosts.insert(*rank.host);
      }
    }
    Strings& bad = mesh_.summary.bad_hosts = {hosts.begin(), hosts.end()};
    std::ranges::sort(bad, natural_less);
    if (!bad.empty()) {
      say_how_to_drain(bad);
    }
  }

  // A name is a rank's own word, and one that is not a host's could be read as an option or a list.
  static bool is_plain_name(const std::string& name) {
    return !name.starts_with('-') && std::ranges::all_of(name, [](unsigned char it) {
      return std::isalnum(it) != 0 || it == '-' || it == '.' || it == '_';
    });
  }

  void say_how_to_drain(const Strings& hosts) {
    const bool slurm = cluster_.run.launcher == Launcher::slurm || place_.slurm_job;
    const bool kubernetes =
        cluster_.run.launcher == Launcher::kubernetes || place_.runtime == Runtime::kubernetes;
    if (!(slurm || kubernetes) || !std::ranges::all_of(hosts, is_plain_name)) {
      return;
    }
    Fix recipe{slurm ? "slurm" : "kubernetes", "to keep jobs off the bad hosts"};
    const auto names = join(hosts, slurm ? "," : " ");
    const bool fits = hosts.size() <= most_hosts_in_a_command;
    recipe.text += fits ? "" : ", put `mesh.bad_hosts` of the JSON report for HOSTS";
    recipe.commands = {
        slurm ? fmt::format("scontrol update NodeName={} State=DRAIN Reason=rdmadoctor",
                            fits ? names : "HOSTS")
              : fmt::format("kubectl cordon {}", fits ? names : "HOSTS")};
    report_.recipes = {recipe};
  }

  void note_what_was_not_tested() {
    std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
    for (const auto& test : cluster_.run.tests) {
      if (cluster_.counts(test)) {
        pairs.insert(std::minmax(test.from, test.to));
      }
    }
    std::size_t participants = 0;
    for (std::uint32_t rank = 0; rank < cluster_.size(); ++rank) {
      participants += cluster_.testable(rank) ? 1 : 0;
    }
    if (const auto all = participants * (participants - 1) / 2; pairs.size() < all) {
      report_.notes.push_back(fmt::format(
          "Tested: {} of {} pairs. A fault of just one other pair needs --all-pairs to be found.",
          pairs.size(), all));
    }
    if (const auto spares = std::ranges::count(cluster_.run.ranks, true, &MeshRank::spare);
        spares > 0) {
      report_.notes.push_back(
          fmt::format("{} stood by, since another on the same host has the same ports.",
                      counted(spares, "rank")));
    }
  }

  void conclude() {
    const Strings& bad = mesh_.summary.bad_hosts;
    const bool failed =
        std::ranges::count(report_.findings, Severity::fail, &Finding::severity) > 0;
    RankList working;
    for (const auto& rank : mesh_.summary.ranks) {
      append(working, rank.gbit_per_s ? RankList{rank.rank} : RankList());
    }
    if (cluster_.run.out_of_time && report_.status() != Status::fail) {
      report_.error = {ErrorCode::timeout, "--timeout ran out before there was an answer"};
    } else if (working.empty() && !failed) {
      report_.error = {
          ErrorCode::inconclusive,
          "no two ranks had ports of their own to test: run one on each of several hosts"};
    } else if (!bad.empty()) {
      report_.verdict = fmt::format("{}: {}.", counted(bad.size(), "bad host"), listing(bad, 8));
    } else if (failed) {
      report_.verdict = working.empty() ? "RDMA could not be shown to work between any two hosts."
                                        : "Not all is well, and no single host can be named.";
    } else {
      report_.verdict =
          fmt::format("RDMA works among {}.", counted(cluster_.names(working).size(), "host"));
    }
    if (cluster_.run.out_of_time && !report_.error) {
      report_.notes.emplace_back("--timeout cut the run short, so more may be wrong.");
    }
  }

  MeshAssessment mesh_;
  const Cluster& cluster_;
  const HostInfo& place_;
  Report& report_;
};

}  // namespace

Report judge_mesh(Facts facts, const Options& options) {
  Report report{.options = options};
  MeshJudge(facts, report).judge();
  report.facts = std::move(facts);
  return report;
}

}  // namespace rdmadoctor
