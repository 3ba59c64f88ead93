#include "report/plan/ladder.hpp"
#include "report/rules/rules.hpp"
#include "tests/unit/scenarios.hpp"

namespace rdmadoctor {
namespace {

void lose(TestRecord& record) {
  record.local = {.stage = Stage::run, .failure = Failure{"completion", ETIMEDOUT}, .received = 0};
}

Scenario over_path(std::string findings, const std::function<void(TestRecord&)>& path) {
  return {std::move(findings), [path](Facts& facts, Options& options) {
            simulate_peer(facts, options, other_machine(), path);
          }};
}

Scenario with_peer(std::string findings, const std::function<void(Machine&)>& stage) {
  return {std::move(findings), [stage](Facts& facts, Options& options) {
            Machine peer = other_machine();
            stage(peer);
            simulate_peer(facts, options, peer, [](TestRecord&) {});
          }};
}

Scenario ending_with(std::string findings, const PeerRun& run) {
  return {std::move(findings), [run](Facts& facts, Options& options) {
            options = {.command = Command::peer, .endpoint = Endpoint{"other"}};
            facts.peer = run;
          }};
}

Scenario losing(std::string findings, const std::function<bool(const TestSpec&)>& which) {
  return over_path(std::move(findings), [which](TestRecord& it) {
    if (which(it.plan.spec)) {
      lose(it);
    }
  });
}

Scenario counting(std::string findings, std::uint64_t here, std::uint64_t there, bool on_retest) {
  return over_path(std::move(findings), [=](TestRecord& it) {
    const std::uint64_t scale = on_retest || !it.plan.spec.retest ? 1 : 0;
    it.local.counter_increases = {{"packet_seq_err", here * scale}};
    it.remote.counter_increases = {{"out_of_sequence", there * scale}};
  });
}

void readdress(Machine& machine, const char* address) {
  netdev(machine, "eth0").addresses = {{ip(address), 24}};
  machine.devices[0].ports[0].gids = std::vector<Gid>{{3, ip(address), GidType::roce_v2, 2}};
}

}  // namespace

Machine other_machine() {
  Machine machine = healthy_machine();
  readdress(machine, "10.0.0.2");
  return machine;
}

void simulate_peer(Facts& facts, Options& options, const Machine& peer,
                   const std::function<void(TestRecord&)>& path) {
  options.command = Command::peer;
  options.endpoint = Endpoint{"other"};
  facts.peer = {.stage = ControlStage::done, .release = "1", .machine = peer};
  const Options none;
  Examination local(facts.machine, options);
  Examination remote(peer, none);
  examine_machine(local);
  examine_machine(remote);
  for (const Rail& rail : find_rails(local, remote, *facts.peer)) {
    climb_ladder(local, remote, rail, [&](const TestPlan& plan) {
      TestRecord& record = facts.tests.emplace_back(passed_test(plan.spec.kind));
      record.plan = plan;
      record.local.mtu = 4096;
      path(record);
      return record;
    });
  }
}

std::vector<Scenario> peer_scenarios() {
  return {
      over_path("", [](TestRecord&) {}),
      ending_with("fail peer.unreachable",
                  {.stage = ControlStage::connect, .failure = Failure{"connect", ECONNREFUSED}}),
      ending_with("fail peer.refused",
                  {.stage = ControlStage::greet, .refusal = Refusal{"secret", "wrong"}}),
      with_peer("fail node.missing", [](Machine& it) { withhold_node(it.devices[0]); }),
      with_peer("fail path.no-common-gid", [](Machine& it) { readdress(it, "fd00::2"); }),
      with_peer("fail path.no-route", [](Machine& it) { readdress(it, "10.9.0.2"); }),
      with_peer("warn path.mtu-mismatch", [](Machine& it) { it.devices[0].ports[0].mtu = 1024; }),
      losing("fail path.blocked", [](const TestSpec&) { return true; }),
      losing(
          "fail path.mtu",
          [](const TestSpec& it) { return std::min(it.size, it.mtu == 0 ? 4096 : it.mtu) > 1440; }),
      losing("fail path.failed", [](const TestSpec& it) { return it.op == Op::read; }),
      losing("fail cm.failed", [](const TestSpec& it) { return it.connect == Connect::cm; }),
      losing("fail rsocket.failed",
             [](const TestSpec& it) { return it.connect == Connect::rsocket; }),
      counting("warn path.loss", 9, 9, true),
      counting("", 9, 9, false),
      counting("", 900, 0, true),
      over_path("warn path.stalls", [](TestRecord& it) { it.local.longest_gap_ns = 90'000'000; }),
      over_path(
          "",
          [](TestRecord& it) { it.local.longest_gap_ns = it.plan.spec.retest ? 0 : 90'000'000; }),
      over_path("fail path.corrupt",
                [](TestRecord& it) { it.remote.corrupt = it.plan.spec.op == Op::read ? 1 : 0; }),
      {"fail memlock.low",
       [](Facts& facts, Options& options) {
         Machine peer = other_machine();
         peer.process.memlock_soft = 65536;
         simulate_peer(facts, options, peer, [](TestRecord& it) {
           if (it.plan.spec.connect == Connect::rsocket) {
             it.local.failure = {"rconnect", ECONNREFUSED};
             it.remote.failure = {"raccept", ECANCELED};
           }
         });
       }},
      {"fail path.mtu-mismatch",
       [](Facts& facts, Options& options) {
         Machine peer = other_machine();
         peer.devices[0].ports[0].mtu = 1024;
         simulate_peer(facts, options, peer, [](TestRecord& it) {
           it.local.corrupt = it.plan.spec.kind == TestKind::transfer ? 1 : 0;
         });
       }},
      // Old SoftRoCE says EINVAL where it means ENOMEM.
      {"fail memlock.low",
       [](Facts& facts, Options& options) {
         facts.machine.process.memlock_soft = 65536;
         simulate_peer(facts, options, other_machine(), [](TestRecord& it) {
           if (it.plan.spec.connect == Connect::rsocket) {
             it.local.failure = {"rconnect", EINVAL};
           }
         });
       }},
  };
}

}  // namespace rdmadoctor
