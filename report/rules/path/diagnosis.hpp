#pragma once

#include "report/rules/path/rails.hpp"

namespace rdmadoctor {

// Messages above some size are dropped, because a hop has a smaller MTU than the two ends.
struct SizeLimit {
  Direction direction = Direction::out;
  std::uint32_t passes = 0;  // the largest size that passed
  std::uint32_t fails = 0;   // the smallest that did not
};

// What the tests of one rail show. `peer` and `mesh` run different tests, and both ask here.
struct PathDiagnosis {
  std::optional<SizeLimit> size_limit;
  // The first failed test that neither the size limit nor a fault of one machine explains.
  const TestRecord* failure = nullptr;
  PathFault fault = PathFault::unknown;  // its cause; also unknown if there is no failure
  bool no_neighbour = false;             // if it is blocked: even ARP got no answer
};

// `records` are in the order in which the tests ran.
PathDiagnosis diagnose_path(const TwoEnds& ends, const Rail& rail, const Records& records);

inline bool is_blocked(PathFault fault) {
  return fault == PathFault::blocked || fault == PathFault::blocked_out ||
         fault == PathFault::blocked_in;
}
inline bool lacks_route(const EndResult& end) {
  return end.route && end.route->error != 0;
}

}  // namespace rdmadoctor
