// Faults of our own options, limits and addresses, which must not be blamed on the peer or the
// network.

#include <fmt/format.h>

#include "tests/unit/scenarios.hpp"

namespace rdmadoctor {
namespace {

using TestFilter = std::function<bool(const TestPlan&)>;
using StageEnds = std::function<void(Facts&, Options&, Machine& peer)>;

bool every_test(const TestPlan& /*plan*/) {
  return true;
}

// The tests that `is_lost` chooses time out.
Scenario between(
    Case expected, const StageEnds& stage, const TestFilter& is_lost = every_test,
    const std::function<void(TestRecord&)>& then = [](TestRecord&) {}) {
  return {expected, [=](Facts& facts, Options& options) {
            Machine peer = other_machine();
            facts.peer.emplace();
            stage(facts, options, peer);
            simulate_peer(facts, options, peer, [&](TestRecord& it) {
              if (is_lost(it.plan)) {
                it.local = {.stage = Stage::run,
                            .failure = Failure{"completion", ETIMEDOUT},
                            .received = 0};
                then(it);
              }
            });
          }};
}

void as_they_are(Facts& /*facts*/, Options& /*options*/, Machine& /*peer*/) {}

Scenario after_incident(Case expected, int error) {
  return {expected, [error](Facts& facts, Options&) {
            facts.machine.memory_limit = {"/sys/fs/cgroup/job/memory.max", 32 << 20};
            facts.tests.emplace_back(passed_test(TestKind::transfer)).local.incident = {
                IncidentKind::crash,
                "mlx5_0/1",
                Call::ibv_reg_mr,
                "killed by signal 9 (Killed)",
                "",
                error,
                error == ENOMEM};
          }};
}

Scenario losing_the_server(Case expected, const std::function<void(Facts&)>& stage) {
  return between(
      expected,
      [stage](Facts& facts, Options&, Machine&) {
        facts.peer->failure = {"receive", ETIMEDOUT};
        facts.peer->seen_here = {ip("10.0.0.1"), ip("10.0.0.2")};
        facts.afterwards = facts.machine;
        stage(facts);
      },
      [](auto&) { return false; });
}

StageEnds behind_nat(bool reaches_own_address) {
  return [=](Facts& facts, Options&, Machine&) {
    facts.peer->seen_here = {ip("10.0.0.1"), ip("203.0.113.2")};
    facts.peer->seen_there = {ip("203.0.113.1"), ip("10.0.0.2")};
    facts.peer->reaches_own_address = reaches_own_address;
  };
}

// Beside the 100 Gb/s Ethernet port, each machine gets an InfiniBand port.
StageEnds with_infiniband_at(double gbit) {
  return [gbit](Facts& facts, Options& options, Machine& peer) {
    options.traffic = {.only = TestKind::latency};
    for (Machine* machine : {&facts.machine, &peer}) {
      add_infiniband_device(*machine, 1);
      machine->devices[1].ports[0].rate_gbit = gbit;
    }
  };
}

bool on_ethernet(const TestPlan& plan) {
  return plan.local.fabric == Fabric::roce;
}

void share_subnet_with(Machine& machine, int winner) {
  machine.network.netdevs.value->push_back(
      {.name = "mgmt0", .index = 9, .addresses = {{ip("10.0.0.9"), 24}}});
  netdev(machine, "eth0").addresses[0].subnet_ifindex =
      netdev(machine, "eth0").addresses[0].reply_ifindex = winner;
}

std::vector<Scenario> own_end_scenarios() {
  return {
      after_incident({"oom-kill", "fail limits.memory"}, ENOMEM),
      after_incident({"killed-from-outside", "fail probe.crashed"}, ECANCELED),
      {{"descriptors-hide-the-provider", "fail limits.descriptors"},
       [](Facts& facts, Options&) {
         facts.machine.process.open_files_soft = 8;
         facts.machine.devices[0].verbs = VerbsTrial{};
       }},
      {{"few-descriptors-suffice", ""},
       [](Facts& facts, Options&) { facts.machine.process.open_files_soft = 16; }},
      {{"plain-nic-wins-the-route", "warn route.shared-subnet"},
       [](Facts& facts, Options&) { share_subnet_with(facts.machine, 9); }},
      {{"plain-nic-loses-the-route", ""},
       [](Facts& facts, Options&) { share_subnet_with(facts.machine, 2); }},
      {{"rxe-remove-under-nvme", "warn rxe.in-use"},
       [](Facts& facts, Options& options) {
         options = {.command = "rxe remove", .name = "rxe0"};
         facts.rxe = {.name = "rxe0",
                      .steps = {{RxeAction::delete_link, true}},
                      .users = {{.program = "nvme_rdma", .kernel = true}}};
       }},
      losing_the_server({"peer-lost", "fail peer.unreachable"}, [](Facts&) {}),
      losing_the_server({"peer-own-link-goes-down", "fail link.down"},
                        [](Facts& it) { netdev(*it.afterwards, "eth0").up = false; }),
      losing_the_server({"peer-own-address-removed", "fail gid.no-address"},
                        [](Facts& it) { netdev(*it.afterwards, "eth0").addresses = {}; }),
      losing_the_server({"peer-paused-by-quota", "fail limits.cpu"},
                        [](Facts& it) {
                          it.peer->paused_ms = 31000;
                          it.machine.cpu_limit = {"/sys/fs/cgroup/job/cpu.max", 0.05};
                        }),
      between({"peer-mtu-option-too-large", "fail option.too-large"},
              [](Facts&, Options& options, Machine& peer) {
                options.traffic.mtu = 4096;
                peer.devices[0].ports[0].mtu = 1024;
              }),
      between(
          {"peer-overloaded-by-options", "warn option.too-large"},
          [](Facts&, Options& options, Machine&) {
            options.traffic = {.op = Op::write, .connect = Connect::verbs, .qps = 64};
          },
          [](auto& it) { return it.spec.qps > 1; }),
      between({"peer-own-firewall", "fail path.blocked"}, as_they_are, every_test,
              [](TestRecord& it) { it.local.output_filtered = true; }),
      between({"peer-port-goes-down-there", "fail link.down"}, as_they_are, every_test,
              [](TestRecord& it) { it.remote.port_state = PortState::down; }),
  };
}

}  // namespace

std::vector<Scenario> blame_scenarios() {
  std::vector<Scenario> all{
      between({"peer-same-address", "fail path.same-address"},
              [](Facts& facts, Options&, Machine& peer) { peer = facts.machine; }),
      between({"peer-behind-nat", "fail path.nat"}, behind_nat(false)),
      between({"peer-blocked-beside-nat", "fail path.blocked"}, behind_nat(true)),
      between({"peer-strict-rp-filter", "fail route.rp-filter"},
              [](Facts& facts, Options&, Machine&) {
                share_subnet_with(facts.machine, 9);
                netdev(facts.machine, "eth0").addresses[0].subnet_ifindex.reset();
                netdev(facts.machine, "eth0").strict_rp_filter = true;
              }),
      between(
          {"peer-drops-empty-messages", "fail path.empty-dropped"},
          [](Facts& facts, Options&, Machine&) { facts.peer->tests_empty_messages = true; },
          [](auto& it) { return it.spec.empty_first; }),
      between({"peer-ethernet-beside-infiniband", "info path.other-network"},
              with_infiniband_at(400), on_ethernet),
      between({"peer-ethernet-goes-down-beside-infiniband", "fail link.down"},
              with_infiniband_at(400), on_ethernet,
              [](TestRecord& it) { it.remote.port_state = PortState::down; }),
      between(
          {"peer-mtu-option-beside-smaller-port", "info option.too-large"},
          [](Facts& facts, Options& options, Machine& peer) {
            with_infiniband_at(400)(facts, options, peer);
            options.traffic.mtu = 4096;
            facts.machine.devices[0].ports[0].mtu = 1024;
          },
          on_ethernet),
      between({"peer-roce-beside-slower-infiniband", "fail path.blocked"}, with_infiniband_at(56),
              on_ethernet),
      between(
          {"peer-infiniband-blocked-beside-ethernet", "fail path.blocked"},
          [](Facts& facts, Options& options, Machine& peer) {
            with_infiniband_at(400)(facts, options, peer);
            peer.devices[1].ports[0].lid = 77;
          },
          std::not_fn(on_ethernet)),
      between(
          {"peer-bond-gets-more-queue-pairs", ""},
          [](Facts& facts, Options& options, Machine&) {
            options.traffic = {
                .only = TestKind::bandwidth, .op = Op::write, .connect = Connect::verbs};
            facts.machine.devices[0].ports[0].bond = {
                "bond0", "802.3ad", {{"eth0", true, 50000}, {"eth9", true, 50000}}};
          },
          [](auto&) { return false; }),
  };
  append(all, own_end_scenarios());
  return all;
}

}  // namespace rdmadoctor
