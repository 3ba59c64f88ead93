#pragma once

#include "probes/facts/machine.hpp"
#include "probes/facts/traffic.hpp"
#include "report/engine/finding.hpp"

// The documented `tests` of a report.
namespace rdmadoctor {

struct Latency {
  double min = 0;
  double p50 = 0;
  double p99 = 0;
  double p999 = 0;
  double max = 0;
  double mean = 0;
  RDMADOCTOR_FIELDS(min, p50, p99, p999, max, mean)
};

struct LatencyBin {
  double below_us = 0;
  std::uint64_t count = 0;
  RDMADOCTOR_FIELDS(below_us, count)
};

struct TestResult {
  TestKind kind = TestKind::connect;
  std::string subject;
  Connect connect = Connect::verbs;
  Op op = Op::send;
  Transport transport = Transport::rc;
  Direction direction = Direction::out;
  std::uint32_t size = 0;
  CheckStatus status = CheckStatus::fail;
  bool verified = false;
  bool retest = false;
  std::string error;
  std::optional<int> gid_index;
  std::optional<Ip> gid;
  std::string remote;
  std::optional<Ip> remote_gid;
  std::optional<std::uint32_t> mtu;
  std::uint32_t qps = 1;
  std::optional<std::uint32_t> depth;
  bool inlined = false;
  bool empty_first = false;
  std::uint64_t messages = 0;
  std::uint64_t warm_up_messages = 0;
  std::optional<double> seconds;
  std::optional<Latency> latency_us;
  std::vector<LatencyBin> histogram;
  std::optional<double> gbit_per_s;
  std::optional<double> messages_per_s;
  std::optional<double> line_rate_share;
  std::optional<double> longest_gap_ms;
  RDMADOCTOR_FIELDS(kind, subject, connect, op, transport, direction, size, status, verified,
                    retest, error, gid_index, gid, remote, remote_gid, mtu, qps, depth, inlined,
                    messages, warm_up_messages, seconds, latency_us, histogram, gbit_per_s,
                    messages_per_s, line_rate_share, longest_gap_ms, empty_first)
};

// Null if the machine has no such port.
const Port* find_port(const Machine& machine, const PortAddress& address);

// The rate that a test could reach. A software device has none, and EFA reaches its own only with
// SRD, which is not tested.
std::optional<double> line_rate(const Machine& machine, const PortAddress& address);

TestResult summarise(const TestRecord& record, const Machine& machine);

// The first thing that went wrong, in words; empty for a test that passed.
std::string what_went_wrong(const TestRecord& record);

// "64 KiB write bandwidth: completion: transport retry counter exceeded"
std::string describe_failed_test(const TestRecord& record);
// "64 KiB write bandwidth"
std::string test_name(const TestSpec& spec);

}  // namespace rdmadoctor
