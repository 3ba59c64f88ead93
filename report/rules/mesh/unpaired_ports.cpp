#include "report/rules/mesh/mesh_assessment.hpp"

namespace rdmadoctor {
namespace {

struct PortUse {
  std::vector<bool> paired;            // by port
  std::vector<std::size_t> tests_run;  // by rank: tests in which the two ranks could connect
  std::map<std::string, std::size_t> hosts_using;  // by the port's name
};

PortUse use_of_ports(const Cluster& cluster) {
  PortUse use{std::vector<bool>(cluster.port_count()), std::vector<std::size_t>(cluster.size())};
  for (const auto& test : cluster.run.tests) {
    for (const auto rank : {test.from, test.to}) {
      use.tests_run[rank] += test.trouble ? 0 : 1;
    }
    for (const auto& rail : test.rails) {
      use.paired[cluster.port_number(test.from, rail.from)] = true;
      use.paired[cluster.port_number(test.to, rail.to)] = true;
    }
  }
  for (Member port = 0; port < cluster.port_count(); ++port) {
    use.hosts_using[cluster.port(port).subject] += use.paired[port] ? 1 : 0;
  }
  return use;
}

void report_unpaired(MeshAssessment& mesh, const Members& ports, bool others_have_partners) {
  const Cluster& cluster = mesh.cluster;
  Fault fault(others_have_partners ? &kinds::mesh_port : &kinds::path_no_common_gid,
              others_have_partners ? Impact::failure : Impact::note, {}, {},
              {others_have_partners ? "the port of that name was paired on most other hosts"
                                    : "no other host's port is known to be on its network"},
              {Fix("that host", "compare its address, subnet and partition with those of its rail",
                   {"rdmadoctor gids"})});
  RankList ranks;
  Strings names;
  for (const Member port : ports) {
    const BadPort end{cluster.name(cluster.rank_of(port)), cluster.port(port).subject};
    ranks.push_back(cluster.rank_of(port));
    names.push_back(fmt::format("{} of {}", end.port, end.host));
    add_subject_to(fault.subjects, end.port);
    if (others_have_partners) {
      mesh.summary.bad_ports.push_back(end);
    }
  }
  fault.summary = fmt::format("{} reached no port of another host, and {} not measured",
                              listing(names, 3), agreeing(names, "was", "were"));
  mesh.add(std::move(fault), ranks, others_have_partners ? HostsAre::bad : HostsAre::only_named);
}

}  // namespace

void examine_unpaired_ports(MeshAssessment& mesh) {
  const Cluster& cluster = mesh.cluster;
  const PortUse use = use_of_ports(cluster);
  const auto hosts = static_cast<std::size_t>(
      std::ranges::count_if(use.tests_run, [](std::size_t it) { return it > 0; }));
  std::map<bool, Members> unpaired;
  for (Member port = 0; port < cluster.port_count(); ++port) {
    // After a single test, it may be the partner that lacked the port.
    if (const auto tests_run = use.tests_run[cluster.rank_of(port)];
        !use.paired[port] && tests_run > 0) {
      unpaired[tests_run >= 2 && 2 * use.hosts_using.at(cluster.port(port).subject) > hosts]
          .push_back(port);
    }
  }
  for (const auto& [others_have_partners, ports] : unpaired) {
    report_unpaired(mesh, ports, others_have_partners);
  }
}

}  // namespace rdmadoctor
