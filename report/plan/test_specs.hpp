#pragma once

#include "report/rules/path/rails.hpp"

namespace rdmadoctor {

// What one end may pin for buffers, given how much its process may pin in all.
std::uint64_t memory_for_one_end(std::uint64_t pinnable, const TrafficOptions& traffic);

// The same test with one queue pair, the default depth and at most the default size.
TestSpec with_default_load(TestSpec spec);

// The test to run next if one queue pair cannot fill the port: it is a bond, whose members take a
// queue pair each, it runs at 800 Gb/s or more, or this result is well under its rate.
std::optional<TestSpec> with_more_queue_pairs(const TestRecord& record, const Assessment& local,
                                              const Machine& remote);

// Makes specs that suit one path and honour the user's options.
class SpecMaker {
 public:
  SpecMaker(const TrafficOptions& traffic, const PortAddress& local, const PortAddress& remote,
            std::uint64_t memory);
  SpecMaker(const TwoEnds& ends, const Rail& rail);

  // The size is reduced if it does not fit in the memory that may be pinned, or in a datagram.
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
