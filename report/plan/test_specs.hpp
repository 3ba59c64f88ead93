#pragma once

#include "probes/facts/options.hpp"
#include "report/engine/port_view.hpp"

namespace rdmadoctor {

// The end of a path that uses this GID; on RoCE and iWARP also its IP address, for rdma_cm.
PortAddress address_of(const PortView& view, const Gid* gid);

// The GID that --gid-index names, or else the best.
const Gid* chosen_gid(const PortView& view, const TrafficOptions& traffic);

// What one end may pin for buffers, given how much its process may pin in all.
std::uint64_t memory_for_one_end(std::uint64_t pinnable, const TrafficOptions& traffic);

// Makes specs that suit one path and honour the user's options.
class SpecMaker {
 public:
  SpecMaker(const TrafficOptions& traffic, const PortAddress& local, const PortAddress& remote,
            std::uint64_t memory);

  // A size that memory or a datagram cannot hold is reduced.
  [[nodiscard]] TestSpec plain(TestKind kind, std::uint32_t size) const;

  // Latency, then bandwidth for each operation; with --sweep, at each size.
  [[nodiscard]] std::vector<TestSpec> measurements(double default_seconds) const;

 private:
  [[nodiscard]] TestSpec measurement(TestKind kind, Op op, std::uint32_t size,
                                     double seconds) const;

  const TrafficOptions& traffic_;
  TestSpec base_;
  std::uint32_t largest_;
};

}  // namespace rdmadoctor
