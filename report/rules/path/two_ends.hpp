#pragma once

#include "probes/facts/facts.hpp"
#include "report/rules/path/rails.hpp"
#include "report/rules/path/thresholds.hpp"

namespace rdmadoctor {

// Both machines of `peer`, each examined by the same rules. Faults of the path between them are
// added to `local`; their layer tells them apart.
class TwoEnds {
 public:
  TwoEnds(const Facts& facts, const Options& options);

  const PeerRun& peer;
  const std::vector<TestRecord>& tests;
  const Options peer_options{.command = Command::peer};
  const Machine unknown_machine;
  Examination local;
  Examination remote;
  std::vector<Rail> rails;

  [[nodiscard]] Records tests_of(const Rail& rail) const;
  // Whether a test's failure is one machine's own, and so has its finding there.
  [[nodiscard]] bool is_one_ends_fault(const TestRecord& record) const;
  [[nodiscard]] std::string peer_name() const;
};

// Settings for other programs do not bear on whether two machines can talk.
bool bears_on_two_ends(const Fault& fault);

// Whether this is an rsocket test that the memlock limit there is bound to stop.
bool memlock_too_low_for_rsocket(const Machine& machine, const TestSpec& spec);

void examine_control(TwoEnds& ends);
void examine_pairing(TwoEnds& ends);
void examine_rails(TwoEnds& ends);

// One for each rung of the ladder, over all rails.
std::vector<Check> rung_checks(const TwoEnds& ends);

// For the machine whose firewall drops what arrives on this port.
Fixes open_firewall(const Machine& machine, const std::string& where, std::string_view protocol,
                    int port);

}  // namespace rdmadoctor
