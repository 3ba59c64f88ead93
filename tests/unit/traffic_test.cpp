#include "probes/traffic/histogram.hpp"
#include "probes/traffic/layout.hpp"
#include "probes/traffic/pacing.hpp"
#include "probes/traffic/path.hpp"
#include "probes/traffic/payload.hpp"
#include "report/plan/loopback_plan.hpp"
#include "report/rules/rules.hpp"
#include "tests/unit/support.hpp"

using namespace rdmadoctor;

TEST_CASE("an InfiniBand path uses LIDs and a GRH only when it must") {
  PortAddress local{.port = 2,
                    .fabric = Fabric::infiniband,
                    .gid = Gid{0, ip("fe80::1")},
                    .lid = 4,
                    .pkey_index = 3,
                    .mtu = 4096};
  PortAddress remote{
      .fabric = Fabric::infiniband, .gid = Gid{0, ip("fe80::2")}, .lid = 9, .mtu = 2048};
  const Path path = make_path(local, remote, {.sl = 5});
  CHECK(path.address.dlid == 9);
  CHECK(path.address.sl == 5);
  CHECK(path.address.port_num == 2);
  CHECK(path.address.is_global == 0);
  CHECK(path.pkey_index == 3);
  CHECK(path.mtu == IBV_MTU_2048);
  remote.needs_grh = true;
  CHECK(make_path(local, remote, {}).address.is_global == 1);
  remote.needs_grh = false;
  remote.gid->address = ip("fec0::2");
  CHECK(make_path(local, remote, {}).address.is_global == 1);
}

TEST_CASE("RoCE and EFA paths are global") {
  PortAddress local{
      .fabric = Fabric::roce, .gid = Gid{3, ip("10.0.0.1"), GidType::roce_v2}, .mtu = 4096};
  const PortAddress remote{
      .fabric = Fabric::roce, .gid = Gid{5, ip("10.9.0.1")}, .lid = 7, .mtu = 4096};
  const auto address = make_path(local, remote, {.tclass = 106}).address;
  CHECK(address.is_global == 1);
  CHECK(address.dlid == 0);
  CHECK(address.grh.sgid_index == 3);
  CHECK(address.grh.hop_limit == 64);
  CHECK(address.grh.traffic_class == 106);
  CHECK(Ip::from_v6(address.grh.dgid.raw) == ip("10.9.0.1"));
  local.gid->type = GidType::roce_v1;
  CHECK(make_path(local, remote, {}).address.grh.hop_limit == 1);
  local.fabric = Fabric::efa;
  CHECK(make_path(local, remote, {}).address.is_global == 1);
  local.gid.reset();
  CHECK_THROWS(make_path(local, remote, {}));
}

TEST_CASE("any changed bit or stale payload is noticed") {
  Dice dice;
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::byte> payload(1 + dice.below(100));
    const auto seed = dice.below(1ULL << 40U);
    fill_payload(payload, seed);
    CHECK(holds_payload(payload, seed));
    CHECK(!holds_payload(payload, seed + 1));
    payload[dice.below(payload.size())] ^= static_cast<std::byte>(1U << dice.below(8));
    CHECK(!holds_payload(payload, seed));
  }
}

TEST_CASE("percentiles are within 0.4 percent") {
  Dice dice;
  for (int round = 0; round < 30; ++round) {
    Histogram histogram;
    std::vector<std::uint64_t> samples(1000);
    for (auto& sample : samples) {
      sample = dice.below(std::uint64_t{64} << round);
      histogram.add(sample);
    }
    std::ranges::sort(samples);
    const auto trips = histogram.summary().value();
    CHECK(trips.min == samples.front());
    CHECK(trips.max == samples.back());
    CHECK(trips.p50 == doctest::Approx(samples[499]).epsilon(0.004));
    CHECK(trips.p999 == doctest::Approx(samples[998]).epsilon(0.004));
  }
  CHECK(!Histogram().summary());
}

TEST_CASE("a pace always fits its queue and a fast path gets all of it") {
  Dice dice;
  for (int round = 0; round < 5000; ++round) {
    const PaceLimits limits{static_cast<std::uint32_t>(1 + dice.below(300)), dice.below(2) == 0,
                            32};
    const Pace pace =
        choose_pace(dice.below(10000), std::chrono::microseconds(dice.below(1'000'000)), limits);
    CHECK(1 <= pace.list);
    CHECK(pace.list <= pace.window);
    CHECK(pace.window <= limits.depth);
    CHECK(pace.list <= 32);
  }
  const Pace fast = choose_pace(1000, Milliseconds(1), {128, false, 32});
  CHECK(fast.window == 128);
  CHECK(fast.list == 32);
  CHECK(choose_pace(100, Seconds(1), {4096, true, 32}).window == 100);
  CHECK(choose_pace(0, {}, {128, false, 32, 64U << 20U}).window == 1);
}

TEST_CASE("loopback buffers fit the memlock limit and those of check fit 2 MiB") {
  Dice dice;
  for (int round = 0; round < 300; ++round) {
    Machine machine = healthy_machine();
    const std::uint64_t limit = 16384 + dice.below(std::uint64_t{1} << (14 + dice.below(14)));
    machine.process.memlock_soft = limit;
    Options options{.min_bandwidth_gbit = 1};
    options.traffic.size = 1 + dice.below(1U << 24U);
    options.traffic.bidirectional = true;
    const auto plans = plan_loopback(assess({machine, options}),
                                     round % 2 == 0 ? LoopbackGoal::verify : LoopbackGoal::measure);
    CHECK(plans.size() == 4);
    for (const auto& plan : plans) {
      const auto pages = [&](Role role) {
        return (make_layout(plan.spec, role).bytes() + 4095) / 4096;
      };
      const auto pinned = 4096 * (pages(Role::initiator) + pages(Role::responder));
      CHECK(pinned <= (round % 2 == 0 ? std::min<std::uint64_t>(limit, 2U << 20U) : limit));
    }
  }
}
