#include "report/rules/mesh/descriptions.hpp"

#include "report/rules/path/diagnosis.hpp"

namespace rdmadoctor {
namespace {

PathFault seen_from_the_other_end(PathFault kind) {
  return kind == PathFault::blocked_out  ? PathFault::blocked_in
         : kind == PathFault::blocked_in ? PathFault::blocked_out
                                         : kind;
}

std::string headline_of_fault(PathFault kind, bool one_end) {
  const std::string_view where = one_end ? "on" : "between";
  switch (kind) {
    case PathFault::control:
      return one_end ? "the other ranks have no TCP connection with"
                     : "there is no TCP connection between";
    case PathFault::no_path:
      return one_end ? "no RDMA path leads to" : "there is no RDMA path between";
    case PathFault::blocked_in:
    case PathFault::blocked_out:
      return !one_end                        ? "RDMA packets pass only one way between"
             : kind == PathFault::blocked_in ? "RDMA packets do not reach"
                                             : "RDMA packets do not leave";
    case PathFault::blocked:
      return one_end ? "no RDMA packet passes to or from" : "no RDMA packet passes between";
    case PathFault::mtu:
      return fmt::format("large packets are dropped {}", where);
    case PathFault::corrupt:
      return fmt::format("data is corrupted {}", where);
    case PathFault::unknown:
      break;
  }
  return fmt::format("transfers fail {}", where);
}

}  // namespace

PairFailure FailureDescriptions::failure_in(const PairResult& failure) const {
  const PairTest& test = cluster_.run.tests[failure.test];
  return (diagnosis_.of_ports() ? test.rails[failure.rail].trouble : test.trouble)
      .value_or(PairFailure{});
}

PathFault FailureDescriptions::commonest(const PairResults& failures,
                                         std::optional<Member> faulty) const {
  std::vector<PathFault> causes;
  std::map<std::string_view, std::size_t> counts;
  for (const auto& failure : failures) {
    const PathFault cause = failure_in(failure).kind;
    ++counts[name_of(
        causes.emplace_back(failure.to == faulty ? seen_from_the_other_end(cause) : cause))];
  }
  return causes.empty()
             ? PathFault::unknown
             : std::ranges::max(causes, {}, [&](PathFault it) { return counts[name_of(it)]; });
}

std::string FailureDescriptions::headline(PathFault kind, bool one_end) const {
  if (!diagnosis_.of_figures()) {
    return headline_of_fault(kind, one_end);
  }
  return fmt::format("{} {}",
                     diagnosis_.symptom == Symptom::low_bandwidth ? "bandwidth is low"
                     : diagnosis_.symptom == Symptom::high_latency
                         ? "latency is high"
                         : "performance is below what was expected",
                     one_end ? "on" : "between");
}

BadPort FailureDescriptions::end_of(Member member) const {
  return {cluster_.name(diagnosis_.rank_of(member, cluster_)),
          diagnosis_.of_ports() ? cluster_.port(member).subject : ""};
}

std::string FailureDescriptions::figures_in(const PairResult& failure) const {
  const PairTest& test = cluster_.run.tests[failure.test];
  const RailReading& reading = test.rails[failure.rail];
  const UsualFigures usual = cluster_.usual(test, reading);
  const auto bandwidth =
      fmt::format("{} out and {} back", gbit_text(reading.gbit_out), gbit_text(reading.gbit_in));
  if (diagnosis_.symptom == Symptom::low_bandwidth) {
    return fmt::format("{}, where the median is {}", bandwidth, gbit_text(usual.gbit));
  }
  if (diagnosis_.symptom == Symptom::high_latency) {
    return fmt::format("{}, where the median is {}", microseconds_text(reading.latency_us),
                       microseconds_text(usual.latency_us));
  }
  return reading.gbit() < options_.min_bandwidth_gbit.value_or(0)
             ? fmt::format("{}; at least {:g} Gb/s was expected", bandwidth,
                           options_.min_bandwidth_gbit.value_or(0))
             : fmt::format("{}; at most {:g} us was expected",
                           microseconds_text(reading.latency_us),
                           options_.max_latency_us.value_or(0));
}

std::string FailureDescriptions::line_about(const PairResult& failure) const {
  const auto text_of = [&](Member member) {
    const BadPort end = end_of(member);
    return end.port.empty() ? end.host : end.host + " " + end.port;
  };
  return fmt::format("{} to {}{}: {}", text_of(failure.from), text_of(failure.to),
                     failure.retest ? ", on a retest" : "",
                     !diagnosis_.of_figures() ? failure_in(failure).text : figures_in(failure));
}

Fix FailureDescriptions::test_with_peer(const PairResult& example) const {
  const BadPort from = end_of(example.from);
  const BadPort to = end_of(example.to);
  return {from.host,
          fmt::format("with `rdmadoctor serve` on {}, this gives more detail", to.host),
          {fmt::format("rdmadoctor peer {}{}", shell_quote(to.host),
                       from.port.empty() ? "" : " --device " + shell_quote(from.port))}};
}

Fixes FailureDescriptions::unblock(Member port_number, const std::string& where) const {
  const MeshPort& port = cluster_.port(port_number);
  // The protocol gives the type of the GID as text, such as "RoCE v1 IPv4".
  const bool roce_v1 = port.gid_type.starts_with(gid_type_text(GidType::roce_v1));
  return unblock_port({where, port.fabric, roce_v1, port.software,
                       cluster_.profile(cluster_.rank_of(port_number)).cloud});
}

Fixes FailureDescriptions::fixes(PathFault kind, const PairResult& example,
                                 std::optional<Member> at) const {
  const std::string where = at ? end_of(*at).host : "each host";
  Fixes fixes;
  if (diagnosis_.of_figures()) {
    fixes = {
        at ? Fix(where,
                 "check its link's rate and errors, its PCIe link, its switch port and other load",
                 {"rdmadoctor link"})
           : Fix("network",
                 "look for errors, drops and congestion on the links between the switches")};
  } else if (kind == PathFault::control) {
    fixes = {{where, fmt::format("allow TCP between the hosts: each rank listens on port {}, or on "
                                 "any free port if that is in use",
                                 cluster_.run.port + 1)}};
  } else if (kind == PathFault::no_path) {
    fixes = {Fix(where,
                 "use the other hosts' fabric, partition and subnet, or add routes both ways",
                 {"rdmadoctor gids"})};
  } else if (kind == PathFault::mtu) {
    fixes = {raise_path_mtu()};
  } else if (kind == PathFault::blocked_out && at) {
    fixes = {
        {where, "look for a filter on its outgoing packets, on the host or on its switch port"}};
  } else if (is_blocked(kind) && diagnosis_.of_ports()) {
    fixes = unblock(at.value_or(example.to), where);
  }
  fixes.push_back(test_with_peer(example));
  return fixes;
}

}  // namespace rdmadoctor
