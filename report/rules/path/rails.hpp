#pragma once

#include "probes/facts/peer.hpp"
#include "report/engine/assessment.hpp"

namespace rdmadoctor {

// How well two addresses are known to reach each other.
enum class Reach { none, last_resort, routed, same_subnet };

struct Rail {
  PortAddress local;
  PortAddress remote;
  Reach reach = Reach::none;
};

// The ways in which a usable port could be one end of a path.
struct CandidateAddress {
  PortAddress address;
  int prefix = 0;
};

std::vector<CandidateAddress> candidate_addresses(const PortView& view,
                                                  std::optional<int> gid_index);

// Whether the two could talk if there were a route: the same fabric, GID type and family, and both
// beyond their link.
bool need_only_a_route(const PortAddress& local, const PortAddress& remote);

// The routes that pairing needs to know: from `source`, leaving by `ifindex`, to `destination`.
std::vector<Route> routes_to_look_up(const Examination& local, const Examination& remote);

// Whether a port that is left over shares the partner of another.
enum class Pairing { every_port, one_to_one };

// Pairs the usable ports of two machines, so that each port that has a partner is tested.
std::vector<Rail> find_rails(const Examination& local, const Examination& remote,
                             const PeerRun& peer, Pairing pairing = Pairing::every_port);

// Two machines as they were before any test, which is what their rails are chosen by.
struct UntestedEnds {
  UntestedEnds(const Machine& ours, const Options& options, const Machine& theirs);

  const Options remote_options{.command = Command::peer};
  Examination local;
  Examination remote;
};

}  // namespace rdmadoctor
