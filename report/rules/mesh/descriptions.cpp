#include "report/rules/mesh/descriptions.hpp"

#include "report/engine/words.hpp"
#include "report/rules/path/two_ends.hpp"

namespace rdmadoctor {
namespace {

PathFault seen_from_the_other_end(PathFault kind) {
  return kind == PathFault::blocked_out  ? PathFault::blocked_in
         : kind == PathFault::blocked_in ? PathFault::blocked_out
                                         : kind;
}

std::string headline_of_trouble(PathFault kind, bool one_end) {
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
                                             : "RDMA packets do not get out of";
    case PathFault::blocked:
      return one_end ? "no RDMA packet passes to or from" : "no RDMA packet passes between";
    case PathFault::mtu:
      return fmt::format("large packets vanish {}", where);
    case PathFault::corrupt:
      return fmt::format("data is corrupted {}", where);
    default:
      return fmt::format("transfers fail {}", where);
  }
}

}  // namespace

PairFailure FailureDescriptions::trouble_in(const PairResult& failure) const {
  const PairTest& test = cluster_.run.tests[failure.test];
  return (diagnosis_.of_ports() ? test.rails[failure.rail].trouble : test.trouble)
      .value_or(PairFailure{});
}

PathFault FailureDescriptions::commonest(const PairResults& failures,
                                         std::optional<Member> faulty) const {
  std::map<PathFault, std::size_t> counts;
  for (const auto& failure : failures) {
    const PathFault kind = trouble_in(failure).kind;
    ++counts[failure.to == faulty ? seen_from_the_other_end(kind) : kind];
  }
  return counts.empty() ? PathFault::unknown
                        : std::ranges::max_element(counts, {}, [](const auto& it) {
                            return it.second;
                          })->first;
}

std::string FailureDescriptions::headline(PathFault kind, bool one_end) const {
  if (diagnosis_.symptom <= Symptom::no_transfer) {
    return headline_of_trouble(kind, one_end);
  }
  return fmt::format("{} {}",
                     diagnosis_.symptom == Symptom::low_bandwidth ? "bandwidth is low"
                     : diagnosis_.symptom == Symptom::high_latency
                         ? "latency is high"
                         : "performance is short of the expectation",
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
    return fmt::format("{}, against the usual {}", bandwidth, gbit_text(usual.gbit));
  }
  if (diagnosis_.symptom == Symptom::high_latency) {
    return fmt::format("{}, against the usual {}", microseconds_text(reading.latency_us),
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
  return fmt::format(
      "{} to {}{}: {}", text_of(failure.from), text_of(failure.to),
      failure.retest ? ", on a retest" : "",
      diagnosis_.symptom <= Symptom::no_transfer ? trouble_in(failure).text : figures_in(failure));
}

Fix FailureDescriptions::look_closer(const PairResult& example) const {
  const BadPort from = end_of(example.from);
  const BadPort to = end_of(example.to);
  return {from.host,
          fmt::format("with `rdmadoctor serve` on {}, this tells more", to.host),
          {fmt::format("rdmadoctor peer {}{}", shell_quote(to.host),
                       from.port.empty() ? "" : " --device " + shell_quote(from.port))}};
}

Fixes FailureDescriptions::unblock(const PairResult& example, std::optional<Member> at,
                                   const std::string& where) const {
  const MeshPort& port = cluster_.port(at.value_or(example.to));
  if (port.fabric == Fabric::efa) {
    return {{"cloud", "let the security group allow all traffic to and from itself"}};
  }
  if (port.fabric == Fabric::iwarp) {
    return {{where,
             "iWARP is TCP to the port that a program listens on: allow that between the hosts"}};
  }
  if (port.fabric != Fabric::roce) {
    return {
        {"fabric", "check the cables, and that the ports are on one subnet and in one partition"}};
  }
  // An adapter's packets never meet the host's firewall.
  if (!port.software) {
    return {{"network",
             "check the cables and VLANs, and allow UDP 4791 both ways on the switches, routers "
             "and security groups"}};
  }
  const auto& cloud = cluster_.profile(cluster_.rank_of(at.value_or(example.to))).cloud;
  Fixes fixes = open_firewall({.place = {.cloud = cloud}}, where, "udp", 4791);
  fixes.resize(2);
  return fixes;
}

Fixes FailureDescriptions::fixes(PathFault kind, const PairResult& example,
                                 std::optional<Member> at) const {
  const std::string where = at ? end_of(*at).host : "each host";
  Fixes fixes;
  if (diagnosis_.symptom > Symptom::no_transfer) {
    fixes = {
        at ? Fix{where,
                 "check its link's rate and errors, its PCIe link, its switch port and other load",
                 {"rdmadoctor link"}}
           : Fix{"network",
                 "look for errors, drops and congestion on the links between the switches"}};
  } else if (kind == PathFault::control) {
    fixes = {{where, fmt::format("allow TCP between the hosts: each rank listens on port {}, or on "
                                 "any if that is taken",
                                 cluster_.run.port + 1)}};
  } else if (kind == PathFault::no_path) {
    fixes = {{where,
              "use the others' fabric, partition and subnet, or add routes both ways",
              {"rdmadoctor gids"}}};
  } else if (kind == PathFault::mtu) {
    fixes = {{"network", "raise the MTU of the switch ports on the way to that of the hosts"}};
  } else if (kind == PathFault::blocked_out && at) {
    fixes = {{where, "look for a filter on what leaves it, or on what its switch port takes in"}};
  } else if (kind >= PathFault::blocked && kind <= PathFault::blocked_in && diagnosis_.of_ports()) {
    fixes = unblock(example, at, where);
  }
  fixes.push_back(look_closer(example));
  return fixes;
}

}  // namespace rdmadoctor
