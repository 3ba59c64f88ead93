#include <set>

#include "report/engine/assessment.hpp"
#include "report/engine/words.hpp"
#include "report/rules/mesh/mesh_assessment.hpp"

namespace rdmadoctor {
namespace {

enum class Setting { mtu, gid_type, rate, port_count, firmware, rdma_core };

struct SettingWords {
  const char* name;
  const char* where;
  const char* fix;
};

constexpr std::array setting_words{
    SettingWords{"the RDMA MTU", "fabric", "give the ports one MTU"},
    SettingWords{"the best kind of GID", "that host",
                 "give the interface an address of the others' kind"},
    SettingWords{"the link rate", "that host",
                 "check the cable, and the speed set on the port and the switch"},
    SettingWords{"the number of usable ports", "that host",
                 "compare `rdmadoctor devices` there and on another"},
    SettingWords{"the firmware", "that host", "install the firmware that the others have"},
    SettingWords{"the release of rdma-core", "that host",
                 "use one image, or one set of packages, on all hosts"}};

// One value of one setting, and who has it.
struct Holders {
  double amount = 0;  // where more is better
  RankList ranks;
  Members ports;
};

// Values that ought to be the same.
using ValueCounts = std::map<std::string, Holders>;

class DriftRules {
 public:
  explicit DriftRules(MeshAssessment& mesh) : mesh_(mesh), cluster_(mesh.cluster) {}

  void judge() {
    count_hosts();
    count_ports();
    for (const auto& [setting, counts_by_rail] : counts_) {
      Drift drift;
      for (const auto& [among, counts] : counts_by_rail) {
        compare(counts, setting, drift);
      }
      if (!drift.lines.empty()) {
        report(setting, drift);
      }
    }
  }

 private:
  struct Drift {
    Strings lines;
    std::set<std::uint32_t> ranks;
    bool worse = true;  // than a clear majority
    Members ports;
    std::optional<Member> usual_port;
  };

  void count(Setting setting, const std::string& among, const std::string& value, double amount,
             std::uint32_t rank, std::optional<Member> port = {}) {
    Holders& holders = counts_[setting][among][value];
    holders.amount = amount;
    if (holders.ranks.empty() || holders.ranks.back() != rank) {
      holders.ranks.push_back(rank);
    }
    if (port) {
      holders.ports.push_back(*port);
    }
  }

  // A host that is already known to be bad is not reported again for the ports that it lacks.
  void count_hosts() {
    for (std::uint32_t rank = 0; rank < cluster_.size(); ++rank) {
      const RankProfile& profile = cluster_.profile(rank);
      if (profile.rdma_core && !cluster_.run.ranks[rank].spare) {
        count(Setting::rdma_core, "", std::to_string(*profile.rdma_core), 0, rank);
      }
      if (cluster_.enrolled(rank) && !mesh_.is_bad(rank)) {
        count(Setting::port_count, "", counted(profile.ports.size(), "port"),
              static_cast<double>(profile.ports.size()), rank);
      }
    }
  }

  // Ports are compared with their namesakes where most hosts have one, since a host's rails may
  // differ by design, and otherwise with all the rest.
  void count_ports() {
    std::map<std::string, std::size_t> namesakes;
    std::set<std::uint32_t> hosts;
    Members ports;
    for (Member number = 0; number < cluster_.port_count(); ++number) {
      if (cluster_.enrolled(cluster_.rank_of(number))) {
        ++namesakes[cluster_.port(number).subject];
        hosts.insert(cluster_.rank_of(number));
        ports.push_back(number);
      }
    }
    for (const Member number : ports) {
      const MeshPort& port = cluster_.port(number);
      count_port(number,
                 fmt::format("{} {}", name_of(port.fabric),
                             2 * namesakes[port.subject] > hosts.size() ? port.subject : ""));
    }
  }

  void count_port(Member number, const std::string& rail) {
    const MeshPort& port = cluster_.port(number);
    const auto rank = cluster_.rank_of(number);
    count(Setting::mtu, rail, std::to_string(port.mtu), 0, rank, number);
    if (!port.gid_type.empty()) {
      count(Setting::gid_type, rail, port.gid_type, 0, rank, number);
    }
    if (port.rate_gbit) {
      count(Setting::rate, rail + port.model, fmt::format("{:g} Gb/s", *port.rate_gbit),
            *port.rate_gbit, rank, number);
    }
    if (!port.firmware.empty() && !port.software) {
      count(Setting::firmware, rail + port.model, port.firmware, 0, rank, number);
    }
  }

  // A value that more than half of the hosts have is usual, whatever else they have.
  void compare(const ValueCounts& counts, Setting setting, Drift& drift) const {
    std::set<std::uint32_t> hosts;
    for (const auto& [value, holders] : counts) {
      hosts.insert(holders.ranks.begin(), holders.ranks.end());
    }
    const auto& [usual_value, usual] = *std::ranges::max_element(
        counts, {}, [](const auto& it) { return it.second.ranks.size(); });
    for (const auto& [value, holders] : counts) {
      if (value == usual_value || 2 * holders.ranks.size() > hosts.size()) {
        continue;
      }
      const auto on = holders.ports.empty() ? "" : cluster_.port(holders.ports[0]).subject + ": ";
      drift.lines.push_back(fmt::format("{}{} on {}, and {} on {}", on, value,
                                        listing(cluster_.names(holders.ranks), 3), usual_value,
                                        listing(cluster_.names(usual.ranks), 2)));
      drift.ranks.insert(holders.ranks.begin(), holders.ranks.end());
      drift.worse &= setting < Setting::firmware && holders.amount <= usual.amount &&
                     3 * usual.ranks.size() >= 2 * hosts.size();
      append(drift.ports, holders.ports);
      if (!drift.usual_port && !usual.ports.empty()) {
        drift.usual_port = usual.ports[0];
      }
    }
  }

  void report(Setting setting, const Drift& drift) {
    const SettingWords& words = setting_words.at(static_cast<std::size_t>(setting));
    const RankList ranks(drift.ranks.begin(), drift.ranks.end());
    Finding finding{
        .id = "mesh.drift",
        .severity = Severity::warn,
        .side = Side::path,
        .summary = fmt::format("{} is different on {}", words.name, listing(cluster_.names(ranks))),
        .evidence = first_few(drift.lines),
        .fixes = {{words.where, words.fix}}};
    for (const Member port : drift.ports) {
      add_subject_to(finding.subjects, cluster_.port(port).subject);
    }
    if (setting == Setting::mtu && cluster_.port(drift.ports[0]).fabric == Fabric::roce) {
      finding.id = "path.mtu-mismatch";
      finding.evidence.emplace_back(
          "programs that do not agree on the smaller one hang on large messages");
      finding.fixes = {{cluster_.name(cluster_.rank_of(drift.ports[0])),
                        "use the MTU of the others",
                        {fmt::format("ip link set dev {} mtu {}",
                                     shell_quote(cluster_.port(drift.ports[0]).netdev),
                                     cluster_.port(drift.usual_port.value()).netdev_mtu)},
                        true}};
    }
    mesh_.add(std::move(finding), ranks, drift.worse ? HostsAre::bad : HostsAre::only_named);
  }

  MeshAssessment& mesh_;
  const Cluster& cluster_;
  std::map<Setting, std::map<std::string, ValueCounts>> counts_;
};

}  // namespace

void examine_drift(MeshAssessment& mesh) {
  DriftRules(mesh).judge();
}

}  // namespace rdmadoctor
