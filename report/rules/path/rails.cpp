#include "report/rules/path/rails.hpp"

#include "report/plan/test_specs.hpp"
#include "report/rules/apps/gid_choice.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t most_candidates = 16;
constexpr std::size_t most_lookups = 4096;

struct End {
  const PortView* view;
  std::vector<CandidateAddress> addresses;
  bool paired = false;
};

std::vector<End> ends_of(const Examination& exam) {
  std::vector<End> ends;
  for (const PortView* view : exam.usable_ports()) {
    ends.push_back({view, candidate_addresses(*view, exam.options.traffic.gid_index)});
  }
  return ends;
}

bool same_kind(const PortAddress& local, const PortAddress& remote) {
  return local.fabric == remote.fabric && local.ip && remote.ip &&
         local.ip->is_v4() == remote.ip->is_v4() &&
         local.ip->is_link_local_v6() == remote.ip->is_link_local_v6() &&
         (local.fabric != Fabric::roce ||
          local.gid.value_or(Gid{}).type == remote.gid.value_or(Gid{}).type);
}

bool same_subnet(const CandidateAddress& local, const CandidateAddress& remote) {
  return need_only_a_route(local.address, remote.address) &&
         local.address.ip->network(local.prefix) == remote.address.ip->network(local.prefix);
}

// The first partition that both are in, and of which at least one is a full member.
bool agree_on_partition(const Port& local, const Port& remote, Rail& rail) {
  for (std::size_t ours = 0; ours < local.pkeys.size(); ++ours) {
    for (std::size_t theirs = 0; theirs < remote.pkeys.size(); ++theirs) {
      const int left = local.pkeys[ours];
      const int right = remote.pkeys[theirs];
      if ((left & ~full_member) != 0 && ((left ^ right) & ~full_member) == 0 &&
          ((left | right) & full_member) != 0) {
        rail.local.pkey_index = static_cast<int>(ours);
        rail.remote.pkey_index = static_cast<int>(theirs);
        return true;
      }
    }
  }
  return local.pkeys.empty() || remote.pkeys.empty();
}

Reach reach_by_ip(const CandidateAddress& local, const CandidateAddress& remote,
                  const PeerRun& peer) {
  if (!same_kind(local.address, remote.address)) {
    return Reach::none;
  }
  if (same_subnet(local, remote)) {
    return Reach::same_subnet;
  }
  const bool v1 = local.address.gid && local.address.gid->type == GidType::roce_v1;
  if (v1 || local.address.ip->is_link_local_v6()) {
    return Reach::last_resort;
  }
  return std::ranges::any_of(peer.routes,
                             [&](const Route& route) {
                               return route.source == local.address.ip &&
                                      route.destination == remote.address.ip && route.error == 0;
                             })
             ? Reach::routed
             : Reach::none;
}

Rail rail_between(const End& local, const CandidateAddress& ours, const End& remote,
                  const CandidateAddress& theirs, const PeerRun& peer) {
  Rail rail{ours.address, theirs.address};
  if (local.view->needs_netdev()) {
    rail.reach = reach_by_ip(ours, theirs, peer);
  } else if (local.view->fabric == remote.view->fabric &&
             agree_on_partition(local.view->port, remote.view->port, rail)) {
    // Separate fabrics usually keep the default prefix, but rarely have their manager at one LID.
    const bool one_subnet = local.view->port.sm_lid.value == remote.view->port.sm_lid.value &&
                            ours.address.gid.value_or(Gid{}).address.network(64) ==
                                theirs.address.gid.value_or(Gid{}).address.network(64);
    rail.reach =
        one_subnet || local.view->fabric == Fabric::efa ? Reach::same_subnet : Reach::last_resort;
  }
  return rail;
}

// A routed RoCE v2 pair is tried before a v1 one, and the address that the user named before
// others.
Rail best_rail(const End& local, const End& remote, const PeerRun& peer) {
  const auto merit = [&](const Rail& rail) {
    const Gid gid = rail.local.gid.value_or(Gid{.address = rail.local.ip.value_or(Ip{})});
    return std::tuple(rail.reach > Reach::last_resort, rail.reach != Reach::none,
                      gid.type != GidType::roce_v1, rail.remote.ip == peer.address, rail.reach,
                      gid_rank(gid));
  };
  Rail best;
  for (const CandidateAddress& ours : local.addresses) {
    for (const CandidateAddress& theirs : remote.addresses) {
      const Rail rail = rail_between(local, ours, remote, theirs, peer);
      best = rail.reach != Reach::none && merit(rail) > merit(best) ? rail : best;
    }
  }
  return best;
}

struct Candidate {
  Rail rail;
  End* local;
  End* remote;
  std::size_t distance;  // between their places in the two lists of ports
};

std::vector<Candidate> candidates_best_first(std::vector<End>& ours, std::vector<End>& theirs,
                                             const PeerRun& peer) {
  std::vector<Candidate> candidates;
  for (std::size_t left = 0; left < ours.size(); ++left) {
    for (std::size_t right = 0; right < theirs.size(); ++right) {
      if (Rail rail = best_rail(ours[left], theirs[right], peer); rail.reach != Reach::none) {
        const bool namesakes = ours[left].view->subject == theirs[right].view->subject;
        candidates.push_back({std::move(rail), &ours[left], &theirs[right],
                              namesakes ? 0 : 1 + std::max(left, right) - std::min(left, right)});
      }
    }
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& it) {
    return std::pair(-static_cast<int>(it.rail.reach), it.distance);
  });
  return candidates;
}

}  // namespace

std::vector<CandidateAddress> candidate_addresses(const PortView& view,
                                                  std::optional<int> gid_index) {
  if (!view.needs_netdev()) {
    return {{address_of(view, best_gid(view))}};
  }
  std::vector<CandidateAddress> addresses;
  for (const Netdev* netdev : view.interfaces) {
    for (const auto& each : netdev->addresses) {
      if (view.fabric == Fabric::iwarp) {
        addresses.push_back({address_of(view, nullptr), each.prefix});
        addresses.back().address.ip = each.ip;
        addresses.back().address.ifindex = netdev->index;
      }
      for (const Gid& gid : view.gids) {
        if (view.fabric == Fabric::roce && gid.address == each.ip &&
            gid_index.value_or(gid.index) == gid.index &&
            gid.ifindex.value_or(netdev->index) == netdev->index) {
          addresses.push_back({address_of(view, &gid), each.prefix});
          addresses.back().address.ifindex = netdev->index;
        }
      }
    }
  }
  addresses.resize(std::min(addresses.size(), most_candidates));
  return addresses;
}

bool need_only_a_route(const PortAddress& local, const PortAddress& remote) {
  return same_kind(local, remote) && !local.ip->is_link_local_v6();
}

UntestedEnds::UntestedEnds(const Machine& ours, const Options& options, const Machine& theirs)
    : local(ours, options), remote(theirs, remote_options) {
  examine_machine(local);
  examine_machine(remote);
}

std::vector<Route> routes_to_look_up(const Examination& local, const Examination& remote) {
  std::vector<CandidateAddress> theirs;
  for (const End& end : ends_of(remote)) {
    append(theirs, end.addresses);
  }
  std::vector<Route> routes;
  for (const End& end : ends_of(local)) {
    for (const CandidateAddress& ours : end.addresses) {
      if (std::ranges::any_of(theirs,
                              [&](const CandidateAddress& it) { return same_subnet(ours, it); })) {
        continue;
      }
      for (const CandidateAddress& candidate : theirs) {
        if (need_only_a_route(ours.address, candidate.address) && routes.size() < most_lookups) {
          routes.push_back({.destination = *candidate.address.ip,
                            .source = ours.address.ip,
                            .ifindex = ours.address.ifindex});
        }
      }
    }
  }
  return routes;
}

std::vector<Rail> find_rails(const Examination& local, const Examination& remote,
                             const PeerRun& peer, Pairing pairing) {
  auto ours = ends_of(local);
  auto theirs = ends_of(remote);
  const auto candidates = candidates_best_first(ours, theirs, peer);
  // Two idle ports with only link-local addresses may well not be cabled to each other.
  const bool guesses_allowed =
      local.names_devices() || candidates.empty() || candidates[0].rail.reach == Reach::last_resort;
  std::vector<Rail> rails;
  const auto take = [&](const Candidate& candidate) {
    rails.push_back(candidate.rail);
    candidate.local->paired = candidate.remote->paired = true;
  };
  for (const auto& each : candidates) {
    if (!each.local->paired && !each.remote->paired &&
        (guesses_allowed || each.rail.reach > Reach::last_resort)) {
      take(each);
    }
  }
  for (const auto& each : candidates) {
    const bool sure = each.rail.reach == Reach::same_subnet;
    const bool left_over = local.names_devices()
                               ? !each.local->paired
                               : sure && !(each.local->paired && each.remote->paired);
    if (left_over && pairing == Pairing::every_port) {
      take(each);
    }
  }
  std::ranges::stable_sort(rails, natural_less, [](const Rail& it) { return it.local.subject(); });
  return rails;
}

}  // namespace rdmadoctor
