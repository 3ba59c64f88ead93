#pragma once

#include "report/engine/test_result.hpp"
#include "report/engine/words.hpp"
#include "report/rules/path/two_ends.hpp"

namespace rdmadoctor {

// The transcript of one rail, and what the rules that judge it have in common.
class RailResults {
 public:
  RailResults(TwoEnds& ends, const Rail& rail)
      : ends_(ends),
        rail_(rail),
        records_(ends.tests_of(rail)),
        between_(fmt::format("{} and the peer's {}", rail.local.subject(), rail.remote.subject())) {
  }

 protected:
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

  static std::string counters_text(const Counters& counters) {
    return counters.empty() ? "nothing" : increases_listing(counters);
  }

  TwoEnds& ends_;
  const Rail& rail_;
  Records records_;
  std::string between_;
};

// These two return whether they have explained the failures.
bool report_path_mtu(TwoEnds& ends, const Rail& rail);
bool report_mtu_mismatch(TwoEnds& ends, const Rail& rail, const TestRecord* failed);

void report_loss_or_stalls(TwoEnds& ends, const Rail& rail);

}  // namespace rdmadoctor
