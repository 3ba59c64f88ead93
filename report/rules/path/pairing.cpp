#include "report/rules/path/path_rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::path_no_common_gid(
    "path.no-common-gid", Layer::path, "the two ends have no kind of RDMA address in common",
    "A path needs the same fabric at both ends. On RoCE it also needs GIDs of the same version and "
    "IP family, and on InfiniBand a shared partition. Programs fail at ibv_modify_qp, with EINVAL.",
    "Give both RDMA interfaces an address of one family, or put both ports in one partition.");

const FindingKind kinds::path_no_route(
    "path.no-route", Layer::path, "no route leads from one RDMA interface to the other",
    "RoCE follows the IP routing table, and must leave by the interface of its GID. A route "
    "through the management network does not count. Programs fail at ibv_modify_qp, with "
    "ENETUNREACH or ETIMEDOUT.",
    "Add a route at each end through the RDMA network, or put both in one subnet.");

namespace {

std::string addresses_text(const PortList& ports, std::optional<int> gid_index) {
  Strings texts;
  for (const PortView* view : ports) {
    for (const CandidateAddress& candidate : candidate_addresses(*view, gid_index)) {
      const PortAddress& it = candidate.address;
      std::string detail = view->needs_netdev() ? it.ip.value_or(Ip{}).text() : "";
      for (const int pkey : view->port.pkeys) {
        detail +=
            pkey == 0 ? "" : fmt::format("{}{:#06x}", detail.empty() ? "in partition " : " ", pkey);
      }
      add_once(texts, std::string(trim(fmt::format("{} {}",
                                                   it.fabric == Fabric::roce && it.gid
                                                       ? gid_type_text(it.gid->type)
                                                       : fabric_text(it.fabric),
                                                   detail))));
    }
  }
  return texts.empty() ? "nothing" : listing(texts);
}

std::optional<std::pair<CandidateAddress, CandidateAddress>> pair_without_route(
    const CandidateAddresses& ours, const CandidateAddresses& theirs) {
  for (const CandidateAddress& local : ours) {
    for (const CandidateAddress& remote : theirs) {
      if (need_only_a_route(local.address, remote.address)) {
        return std::pair(local, remote);
      }
    }
  }
  return std::nullopt;
}

Fault no_route(const TwoEnds& ends, const CandidateAddress& local, const CandidateAddress& remote) {
  const Netdev* netdev = ends.local.machine.network.numbered(local.address.ifindex);
  const auto name = netdev != nullptr ? netdev->name : "INTERFACE";
  const Ip source = local.address.ip.value_or(Ip{});
  const Ip destination = remote.address.ip.value_or(Ip{});
  return {.kind = &kinds::path_no_route,
          .summary = fmt::format("no route leads from {} to the peer's RDMA address",
                                 local.address.subject()),
          .evidence = {fmt::format("here: {}/{} on {}; there: {}/{}", source.text(), local.prefix,
                                   name, destination.text(), remote.prefix),
                       fmt::format("no route to {} leaves by {}", destination.text(), name)},
          .fixes = {
              as_root("add a route through the RDMA network's router, and the reverse on the peer; "
                      "or put both in one subnet",
                      {fmt::format("ip route add {}/{} via ROUTER dev {}",
                                   destination.network(remote.prefix).text(), remote.prefix,
                                   shell_quote(name))})}};
}

Fault no_common_gid(const PortList& ours, const PortList& theirs, std::optional<int> gid_index) {
  Fix fix{"both ends", "give the RDMA interfaces addresses of one family, in one subnet or routed"};
  if (std::ranges::none_of(theirs,
                           [&](const PortView* it) { return it->fabric == ours[0]->fabric; })) {
    fix.text = "use the same fabric: InfiniBand, RoCE, iWARP and EFA do not talk to each other";
  } else if (!ours[0]->needs_netdev()) {
    fix = {"fabric", "put both ports in one partition, at least one as a full member"};
  }
  return {.kind = &kinds::path_no_common_gid,
          .summary = fmt::format("{} and the peer have no kind of address in common",
                                 listing(subjects_of(ours), 3)),
          .evidence = {"here: " + addresses_text(ours, gid_index),
                       "there: " + addresses_text(theirs, std::nullopt)},
          .fixes = {fix}};
}

}  // namespace

std::optional<Fault> pairing_fault(const TwoEnds& ends, const std::vector<Rail>& rails) {
  const auto theirs = ends.remote.usable_ports();
  const auto gid_index = ends.local.options.traffic.gid_index;
  const bool only_last_resorts = has_only_last_resorts(rails);
  const auto rail_of = [&](const PortView* view) {
    return find_where(rails,
                      [&](const Rail& rail) { return rail.local.subject() == view->subject; });
  };
  auto unpaired = ends.local.usable_ports();
  std::erase_if(unpaired, [&](const PortView* view) {
    return (rail_of(view) != nullptr && !only_last_resorts) ||
           candidate_addresses(*view, gid_index).empty();
  });
  if (unpaired.empty() || theirs.empty()) {
    return std::nullopt;
  }
  const auto routable =
      pair_without_route(candidates_in(unpaired, gid_index), candidates_in(theirs, std::nullopt));
  const bool all_have_rails =
      std::ranges::all_of(unpaired, [&](auto* it) { return rail_of(it) != nullptr; });
  if (all_have_rails && !routable) {
    return std::nullopt;
  }
  Fault fault = routable ? no_route(ends, routable->first, routable->second)
                         : no_common_gid(unpaired, theirs, gid_index);
  fault.subjects = subjects_of(unpaired);
  if (rails.empty() || (ends.local.names_devices() && !all_have_rails)) {
    fault.impact = Impact::failure;
  } else if (only_last_resorts && routable) {
    fault.impact = Impact::warning;
    fault.evidence.emplace_back(
        "the tests used a link-local or RoCE v1 GID, which programs will not choose");
  } else {
    fault.summary =
        fmt::format("{} no partner on the peer, and {} not tested", names_have(fault.subjects),
                    agreeing(fault.subjects, "was", "were"));
  }
  return fault;
}

const RuleSet pairing_rules({&kinds::path_no_common_gid, &kinds::path_no_route});

}  // namespace rdmadoctor
