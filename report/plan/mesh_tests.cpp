#include "report/plan/mesh_tests.hpp"

#include <cmath>

#include "report/engine/test_result.hpp"
#include "report/plan/test_specs.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

constexpr double seconds_per_mesh_test = 0.25;

// More digits would be noise, and there are many figures in a report.
double to_four_digits(double value) {
  if (value <= 0) {
    return 0;
  }
  const double scale = std::pow(10, 3 - std::floor(std::log10(value)));
  return std::round(value * scale) / scale;
}

class MeshRailTests {
 public:
  MeshRailTests(const UntestedEnds& ends, const Rail& rail, const RunTest& run)
      : rail_(rail),
        run_(run),
        machine_(ends.local.machine),
        maker_(ends.local.options.traffic, rail.local, rail.remote,
               memory_for_one_end(
                   std::min(pinnable_bytes(machine_), pinnable_bytes(ends.remote.machine)),
                   ends.local.options.traffic)) {}

  RailReading take() {
    if (const auto greeting = connect(); !greeting.passed()) {
      return {.trouble = trouble_in(greeting, kind_of_block(greeting))};
    }
    const auto specs = maker_.measurements(seconds_per_mesh_test);
    TestSpec back = specs.at(1);
    back.direction = Direction::in;
    std::vector<TestResult> results;
    for (const TestSpec& spec : {specs[0], specs[1], back}) {
      const TestRecord record = test(spec);
      if (!record.passed()) {
        return {.trouble = trouble_in(record, record.corrupt() ? PathFault::corrupt : diagnose())};
      }
      results.push_back(summarise(record, machine_));
    }
    return {.gbit_out = to_four_digits(results[1].gbit_per_s.value_or(0)),
            .gbit_in = to_four_digits(results[2].gbit_per_s.value_or(0)),
            .latency_us = to_four_digits(results[0].latency_us.value_or(Latency{}).p50)};
  }

 private:
  TestRecord test(const TestSpec& spec) { return run_({spec, rail_.local, rail_.remote}); }
  TestRecord connect() { return test(maker_.plain(TestKind::connect, connect_test_size)); }

  static PairFailure trouble_in(const TestRecord& record, PathFault kind) {
    return {kind, fmt::format("{}: {}", test_name(record.plan.spec), what_went_wrong(record))
                      .substr(0, longest_failure_text)};
  }

  static PathFault kind_of_block(const TestRecord& greeting) {
    const auto any_end = [&](auto holds) {
      return holds(greeting.local) || holds(greeting.remote);
    };
    if (any_end([](const EndResult& it) { return it.route && it.route->error != 0; })) {
      return PathFault::no_path;
    }
    if (!any_end([](const EndResult& it) {
          return it.failure &&
                 (it.failure->error == ETIMEDOUT || it.failure->error == EHOSTUNREACH);
        })) {
      return greeting.corrupt() ? PathFault::corrupt : PathFault::unknown;
    }
    const bool out = greeting.remote.received > 0U;
    const bool in = greeting.local.received > 0U;
    return out == in ? PathFault::blocked : out ? PathFault::blocked_in : PathFault::blocked_out;
  }

  // A path that still connects, and yet loses one full packet, has a hop with a smaller MTU.
  PathFault diagnose() {
    TestSpec packet = maker_.plain(TestKind::size, std::min(rail_.local.mtu, rail_.remote.mtu));
    packet.op = packet.transport == Transport::rc ? Op::write : Op::send;
    for (const Direction direction : {Direction::out, Direction::in}) {
      packet.direction = direction;
      if (!test(packet).passed()) {
        return connect().passed() ? PathFault::mtu : PathFault::unknown;
      }
    }
    return PathFault::unknown;
  }

  const Rail& rail_;
  const RunTest& run_;
  const Machine& machine_;
  SpecMaker maker_;
};

// Programs do not fall back on a link-local or RoCE v1 GID for want of a route.
std::optional<PairFailure> lack_of_path(const std::vector<Rail>& rails, const PeerRun& partner) {
  const bool only_guesses =
      std::ranges::all_of(rails, [](const Rail& it) { return it.reach == Reach::last_resort; });
  if (const Route* route =
          find_where(partner.routes, [](const Route& it) { return it.error != 0; });
      route != nullptr && only_guesses) {
    return PairFailure{PathFault::no_path,
                       fmt::format("no route leads from {} to {}",
                                   route->source.value_or(Ip{}).text(), route->destination.text())};
  }
  if (rails.empty()) {
    return PairFailure{PathFault::no_path,
                       "they have no fabric, partition or kind of address in common"};
  }
  return std::nullopt;
}

}  // namespace

void test_mesh_rails(const UntestedEnds& ends, const PeerRun& partner, const RunTest& run,
                     PairReport& report) {
  auto rails = find_rails(ends.local, ends.remote, partner, Pairing::one_to_one);
  rails.resize(std::min(rails.size(), most_mesh_ports));
  report.trouble = lack_of_path(rails, partner);
  if (!report.trouble) {
    for (const Rail& rail : rails) {
      report.rails.push_back(
          {rail.local.subject(), rail.remote.subject(), MeshRailTests(ends, rail, run).take()});
    }
  }
}

double longest_rail_tests_s(const TrafficOptions& traffic) {
  constexpr double time_to_fail = 30;
  return 3 * traffic.duration_s.value_or(seconds_per_mesh_test) + time_to_fail;
}

}  // namespace rdmadoctor
