#include <bit>
#include <utility>

#include "report/rules/path/rail_results.hpp"

namespace rdmadoctor {
namespace {

class MtuRules : RailResults {
 public:
  using RailResults::RailResults;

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

  bool report_path_mtu() {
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
};

}  // namespace

bool report_path_mtu(TwoEnds& ends, const Rail& rail) {
  return MtuRules(ends, rail).report_path_mtu();
}

bool report_mtu_mismatch(TwoEnds& ends, const Rail& rail, const TestRecord* failed) {
  return MtuRules(ends, rail).report_mtu_mismatch(failed);
}

}  // namespace rdmadoctor
