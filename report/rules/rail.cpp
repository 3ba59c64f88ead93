#include <bit>
#include <cerrno>

#include "report/rules/advice.hpp"
#include "report/rules/two_ends.hpp"
#include "report/test_result.hpp"
#include "report/words.hpp"

namespace rdmadoctor {
namespace {

std::string counters_text(const Counters& counters) {
  Strings parts;
  for (const auto& [name, increase] : counters) {
    parts.push_back(fmt::format("{} +{}", name, increase));
  }
  return parts.empty() ? "nothing" : listing(parts);
}

// Judges the transcript of one rail.
class RailRules {
 public:
  RailRules(TwoEnds& ends, const Rail& rail)
      : ends_(ends),
        rail_(rail),
        records_(ends.tests_of(rail)),
        between_(fmt::format("{} and the peer's {}", rail.local.subject(), rail.remote.subject())) {
  }

  void judge() {
    report_corruption();
    const bool black_hole = report_black_hole();
    const TestRecord* failed = first_unexplained_failure(black_hole);
    const bool blamed_on_mtus = report_mtu_mismatch(failed);
    if (failed != nullptr && !blamed_on_mtus) {
      report_failure(*failed);
    }
    if (!report_loss()) {
      report_stalls();
    }
  }

 private:
  void add(const char* id, Impact impact, std::string summary, Strings evidence, Fixes fixes) {
    ends_.local.add({id,
                     impact,
                     {rail_.local.subject()},
                     std::move(summary),
                     std::move(evidence),
                     std::move(fixes)});
  }

  [[nodiscard]] std::string netdev_name(bool here) const {
    const Network& network = (here ? ends_.local : ends_.remote).machine.network;
    const Netdev* netdev = network.numbered((here ? rail_.local : rail_.remote).ifindex);
    return netdev != nullptr ? shell_quote(netdev->name) : "INTERFACE";
  }

  [[nodiscard]] int netdev_mtu(bool here) const {
    const Network& network = (here ? ends_.local : ends_.remote).machine.network;
    const Netdev* netdev = network.numbered((here ? rail_.local : rail_.remote).ifindex);
    return netdev != nullptr ? netdev->mtu : 0;
  }

  [[nodiscard]] Fix set_mtu(bool here, std::string text, int mtu) const {
    return {here ? "host" : "peer",
            std::move(text),
            {fmt::format("ip link set dev {} mtu {}", netdev_name(here), mtu)},
            true};
  }

  static std::string line_about(const TestRecord& record) {
    return fmt::format("{}: {}", test_name(record.plan.spec), what_went_wrong(record));
  }

  // A size that fails once and then passes was bad luck.
  [[nodiscard]] bool passed_later(const TestRecord& record) const {
    const TestSpec& spec = record.plan.spec;
    return spec.kind == TestKind::size && std::ranges::any_of(records_, [&](const TestRecord* it) {
             return it > &record && it->passed() && it->plan.spec.kind == spec.kind &&
                    it->plan.spec.direction == spec.direction && it->plan.spec.size >= spec.size;
           });
  }

  [[nodiscard]] const TestRecord* first_unexplained_failure(bool black_hole) const {
    const auto* found = find_where(records_, [&](const TestRecord* it) {
      return !it->passed() && !it->corrupt() && !ends_.is_one_ends_fault(*it) &&
             !passed_later(*it) && !(black_hole && it->plan.spec.kind == TestKind::size);
    });
    return found != nullptr ? *found : nullptr;
  }

  void report_corruption() {
    if (const auto* found =
            find_where(records_, [](const TestRecord* it) { return it->corrupt(); })) {
      add("path.corrupt", Impact::failure, "data was corrupted between " + between_,
          {line_about(**found)},
          {{"both ends",
            "run this on each to see whether one does it alone, and read their hardware error logs",
            {"rdmadoctor loopback"}}});
    }
  }

  struct Ceiling {
    std::uint32_t passes = 0;
    std::uint32_t fails = 0;
  };

  // Smaller messages must have passed after the failure too, or the path may simply have died.
  [[nodiscard]] std::optional<Ceiling> ceiling_towards(Direction direction) const {
    Ceiling ceiling;
    bool alive_after = false;
    for (const TestRecord* record : records_) {
      const TestSpec& spec = record->plan.spec;
      if (spec.kind != TestKind::size || spec.direction != direction ||
          ends_.is_one_ends_fault(*record)) {
        continue;
      }
      if (record->passed()) {
        ceiling.passes = std::max(ceiling.passes, spec.size);
        alive_after = ceiling.fails != 0;
      } else if (!record->corrupt() && !passed_later(*record)) {
        ceiling.fails = ceiling.fails == 0 ? spec.size : std::min(ceiling.fails, spec.size);
      }
    }
    const auto mtu =
        ends_.local.options.traffic.mtu.value_or(std::min(rail_.local.mtu, rail_.remote.mtu));
    return alive_after && ceiling.passes < mtu ? std::optional(ceiling) : std::nullopt;
  }

  bool report_black_hole() {
    const auto out = ceiling_towards(Direction::out);
    const auto in = ceiling_towards(Direction::in);
    if (!out && !in) {
      return false;
    }
    const Ceiling ceiling = in ? *in : *out;
    const int headers = rail_.local.ip && rail_.local.ip->is_v4() ? 60 : 80;
    const int packet = static_cast<int>(ceiling.passes) + headers;
    Strings evidence{fmt::format("{} the peer, {} bytes pass and {} do not",
                                 in ? "from" : "towards", ceiling.passes, ceiling.fails)};
    Fixes fixes{{"network", "raise the MTU of every switch, router and tunnel between the two"}};
    if (rail_.local.fabric == Fabric::roce) {
      evidence.push_back(fmt::format(
          "so a hop passes IP packets of {} bytes; the interfaces have MTU {} here and {} there",
          packet, netdev_mtu(true), netdev_mtu(false)));
      fixes.push_back(set_mtu(true, "or lower the MTU here", packet));
      fixes.push_back(set_mtu(false, "and there", packet));
    }
    if (std::ranges::any_of(records_, [](auto* it) {
          return it->plan.spec.kind == TestKind::bandwidth && it->passed();
        })) {
      evidence.push_back(
          fmt::format("with an RDMA MTU of {}, transfers work", std::bit_floor(ceiling.passes)));
    }
    add("path.mtu", Impact::failure, "large packets vanish between " + between_, evidence, fixes);
    return true;
  }

  // Returns whether it explains the failure.
  bool report_mtu_mismatch(const TestRecord* failed) {
    if (rail_.local.fabric != Fabric::roce || rail_.local.mtu == rail_.remote.mtu) {
      return false;
    }
    const bool breaks =
        failed != nullptr && failed->plan.spec.connect != Connect::verbs &&
        std::cmp_greater(failed->plan.spec.size, std::min(rail_.local.mtu, rail_.remote.mtu));
    const bool larger_here = rail_.local.mtu > rail_.remote.mtu;
    add("path.mtu-mismatch", breaks ? Impact::failure : Impact::warning,
        fmt::format("{} has an RDMA MTU of {}, and the peer {}", rail_.local.subject(),
                    rail_.local.mtu, rail_.remote.mtu),
        {fmt::format("the interfaces have MTU {} here and {} there", netdev_mtu(true),
                     netdev_mtu(false)),
         breaks ? line_about(*failed)
                : "programs that do not agree on the smaller one hang on large messages, as "
                  "rdma_cm does from the larger end"},
        {set_mtu(larger_here, "use the same MTU at both ends", netdev_mtu(!larger_here))});
    return breaks;
  }

  bool report_missing_route(const TestRecord& record) {
    const auto lacks_route = [](const EndResult& end) {
      return end.route && end.route->error != 0;
    };
    if (!lacks_route(record.local) && !lacks_route(record.remote)) {
      return false;
    }
    const bool here = lacks_route(record.local);
    const auto destination = (here ? rail_.remote : rail_.local).ip.value_or(Ip{}).text();
    add("path.no-route", Impact::failure,
        here ? "there is no route to " + destination
             : "the peer has no route back to " + destination,
        {fmt::format("no route to it leaves by {}", netdev_name(here)), line_about(record)},
        {{here ? "host" : "peer",
          "add one through the RDMA network's router",
          {fmt::format("ip route add {} via ROUTER dev {}", destination, netdev_name(here))},
          true}});
    return true;
  }

  [[nodiscard]] Fixes unblock(bool towards_peer) const {
    if (rail_.local.fabric == Fabric::efa) {
      return {{"cloud",
               "let the security group allow all traffic to and from itself; EFA does not leave "
               "its subnet"}};
    }
    if (rail_.local.fabric == Fabric::iwarp) {
      return {{"peer", "iWARP is TCP to the port that the program listens on: allow those from " +
                           rail_.local.ip.value_or(Ip{}).text()}};
    }
    if (rail_.local.fabric != Fabric::roce ||
        rail_.local.gid.value_or(Gid{}).type == GidType::roce_v1) {
      return {{"fabric",
               "check that both ports are on one subnet or Ethernet segment, and in one partition "
               "or VLAN"}};
    }
    Fixes fixes = open_firewall(ends_.local.machine, towards_peer ? "peer" : "host", "udp", 4791);
    // An adapter's packets never meet the host's firewall.
    if (!(towards_peer ? rail_.remote : rail_.local).software) {
      fixes = {{"network",
                "allow UDP 4791 in both directions on the switches, routers and security groups "
                "between"}};
    }
    return fixes;
  }

  void report_no_neighbour(const TestRecord& record) {
    const auto address = rail_.remote.ip.value_or(Ip{});
    add("path.blocked", Impact::failure, "no packet passes between " + between_,
        {"the neighbour, or the router, does not answer ARP or neighbour discovery",
         line_about(record)},
        {{"host",
          "check the cable, the VLAN and the addresses; plain IP should fail too",
          {fmt::format("ping -c 1 -I {} {}", netdev_name(true), address.text())}}});
  }

  void report_blocked(const TestRecord& record, const TestRecord* earlier) {
    const auto unresolved = [](const EndResult& end) {
      return end.stage == Stage::connect && end.failure && end.failure->call != "rdma_connect" &&
             end.failure->call != "rdma_accept" &&
             (end.failure->error == ETIMEDOUT || end.failure->error == EHOSTUNREACH) &&
             !end.failure->call.starts_with("waiting");
    };
    if (unresolved(record.local) || unresolved(record.remote)) {
      return report_no_neighbour(record);
    }
    const bool out = record.remote.received > 0U;
    const bool in = record.local.received > 0U;
    Strings evidence{
        fmt::format("our message {} the peer; its message {} us", out ? "reached" : "did not reach",
                    in ? "reached" : "did not reach"),
        line_about(record)};
    if (earlier != nullptr) {
      evidence.insert(evidence.begin(), "the path worked at first, and stopped during the " +
                                            test_name(earlier->plan.spec));
    }
    Fixes fixes = unblock(!out);
    if (!out && !in && rail_.local.software && rail_.local.fabric == Fabric::roce) {
      fixes.push_back({"host", "and the same here: replies go to port 4791 too"});
    }
    const std::string_view direction = out == in ? "in either direction"
                                       : out     ? "from the peer"
                                                 : "towards the peer";
    add("path.blocked", Impact::failure,
        fmt::format("RDMA packets do not pass {} on {}, though TCP does", direction,
                    rail_.local.subject()),
        evidence, fixes);
  }

  void report_failure(const TestRecord& record) {
    const TestSpec& spec = record.plan.spec;
    const TestRecord& last = *records_.back();
    const auto timed_out = [](const TestRecord& it) {
      return std::ranges::any_of(std::array{&it.local, &it.remote}, [](const EndResult* end) {
        return end->failure &&
               (end->failure->error == ETIMEDOUT || end->failure->error == EHOSTUNREACH);
      });
    };
    const bool first_way = spec.connect == records_.front()->plan.spec.connect;
    const bool path_is_dead = first_way && !last.passed() && timed_out(last) &&
                              last.plan.spec.size <= rail_.local.mtu / 4U;
    if (first_way && spec.kind == TestKind::connect && report_missing_route(record)) {
      return;
    }
    if (path_is_dead) {
      return report_blocked(last, &record == records_.front() ? nullptr : &record);
    }
    if (spec.connect == Connect::rsocket) {
      add("rsocket.failed", Impact::failure,
          "rsockets fail between " + between_ + ", though rdma_cm works", {line_about(record)},
          {{"both ends",
            "check the settings in /etc/rdma/rsocket, the memlock limit and the kernel log"}});
    } else if (spec.connect == Connect::cm && (!first_way || spec.kind == TestKind::connect)) {
      const Fault* cause = ends_.local.find("cm.unavailable");
      add("cm.failed", Impact::failure,
          fmt::format("rdma_cm fails between {}{}", between_,
                      first_way ? "" : ", though plain verbs work"),
          {line_about(record)},
          cause != nullptr
              ? cause->fixes
              : Fixes{{"both ends",
                       "see what each makes of the other's address",
                       {"rdmadoctor addrinfo " + rail_.remote.ip.value_or(Ip{}).text()}}});
    } else {
      add("path.failed", Impact::failure,
          fmt::format("the {} fails between {}", test_name(spec), between_),
          {line_about(record),
           "counted meanwhile, here: " +
               counters_text(record.local.counter_increases.value_or(Counters()))},
          {{"both ends",
            "look for heavy loss or a driver's complaint",
            {"rdmadoctor link --verbose", "dmesg | tail"}}});
    }
  }

  [[nodiscard]] Records measurements(bool retests) const {
    Records found = records_;
    std::erase_if(found, [&](const TestRecord* it) {
      return it->plan.spec.retest != retests || it->plan.spec.kind < TestKind::latency;
    });
    return found;
  }

  bool report_loss() {
    const auto first = loss_in(measurements(false));
    const auto again = loss_in(measurements(true));
    if (!first || !again) {
      return false;
    }
    Fixes fixes{{"network",
                 "find the hop that drops: compare the drop and error counters of the interfaces "
                 "and switch ports",
                 {"ip -s link show dev " + netdev_name(true)}}};
    if (!rail_.local.software && rail_.local.fabric == Fabric::roce) {
      fixes.push_back({"network",
                       "RoCE needs PFC or ECN on its traffic class; try the class that has them "
                       "with --tclass"});
    }
    add("path.loss", Impact::warning, "packets are lost between " + between_,
        {fmt::format("{} in {} packets, and {} in {} on a retest", counted(first->events, "error"),
                     first->packets, again->events, again->packets),
         "counted here: " + counters_text(first->local),
         "counted there: " + counters_text(first->remote)},
        fixes);
    return true;
  }

  void report_stalls() {
    const auto retests = measurements(true);
    const auto* found = find_where(retests, [&](const TestRecord* it) {
      return stall_in(*it) && std::ranges::any_of(measurements(false), [](auto* first) {
               return stall_in(*first).has_value();
             });
    });
    if (found == nullptr) {
      return;
    }
    const TestRecord& record = **found;
    const Stall stall = stall_in(record).value();
    Strings evidence{fmt::format(
        "{}: a gap of {:.0f} ms between completions, against the usual {}; this was the retest",
        test_name(record.plan.spec), stall.gap_ms, microseconds_text(stall.usual_ms * 1000))};
    Fixes fixes;
    for (const bool here : {true, false}) {
      if (const auto throttled = (here ? record.local : record.remote).throttled_us.value_or(0);
          throttled > 0) {
        evidence.push_back(fmt::format("the CPU quota {} throttled the test for {} ms",
                                       here ? "here" : "on the peer", throttled / 1000));
        fixes.push_back({here ? "host" : "peer",
                         "raise or remove the CPU limit: docker's --cpus, a pod's limits.cpu, or "
                         "systemd's CPUQuota"});
      }
    }
    if (fixes.empty()) {
      evidence.emplace_back("no CPU quota throttled either end");
      fixes.push_back({"both ends",
                       "look for busy or stolen CPUs, and for pause frames",
                       {"vmstat 1 5", "ethtool -S " + netdev_name(true) + " | grep pause"}});
    }
    add("path.stalls", Impact::warning, "transfers stall between " + between_, evidence, fixes);
  }

  TwoEnds& ends_;
  const Rail& rail_;
  Records records_;
  std::string between_;
};

}  // namespace

void examine_rails(TwoEnds& ends) {
  for (const Rail& rail : ends.rails) {
    RailRules(ends, rail).judge();
  }
}

}  // namespace rdmadoctor
