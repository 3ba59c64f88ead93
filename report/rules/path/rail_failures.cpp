#include <cerrno>

#include "report/rules/path/rail_results.hpp"

namespace rdmadoctor {
namespace {

class FailureRules : RailResults {
 public:
  using RailResults::RailResults;

  void judge() {
    const TestRecord* failed = first_unexplained_failure(report_path_mtu(ends_, rail_));
    // Old SoftRoCE garbles packets that are larger than its MTU, instead of refusing them.
    if (report_mtu_mismatch(ends_, rail_, failed) || failed == nullptr) {
      return;
    }
    if (failed->corrupt()) {
      report_corruption(*failed);
    } else {
      report_failure(*failed);
    }
  }

 private:
  [[nodiscard]] const TestRecord* first_unexplained_failure(bool black_hole) const {
    const auto* found = find_where(records_, [&](const TestRecord* it) {
      return it->corrupt() ||
             (!it->passed() && !ends_.is_one_ends_fault(*it) && !passed_later(*it) &&
              !(black_hole && it->plan.spec.kind == TestKind::size));
    });
    return found != nullptr ? *found : nullptr;
  }

  void report_corruption(const TestRecord& record) {
    add("path.corrupt", Impact::failure, "data was corrupted between " + between_,
        {line_about(record)},
        {{"both ends",
          "run this on each to see whether one does it alone, and read their hardware error logs",
          {"rdmadoctor loopback"}}});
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
};

}  // namespace

void examine_rails(TwoEnds& ends) {
  for (const Rail& rail : ends.rails) {
    FailureRules(ends, rail).judge();
    report_loss_or_stalls(ends, rail);
  }
}

}  // namespace rdmadoctor
