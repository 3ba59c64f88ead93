#pragma once

#include <map>

#include "report/engine/finding.hpp"
#include "report/engine/machine_view.hpp"

namespace rdmadoctor {

// What a second-phase rule has to say about a fault of the first phase.
struct Annotation {
  const Fault* fault;
  std::string evidence;  // a line to add, or empty
  bool makes_failure = false;
};

// What one rule finds. Each rule is given its own, so that it cannot change another's.
struct Results {
  std::vector<Fault> faults;
  std::vector<Annotation> annotations;
  std::vector<Check> checks;  // what to say of a layer if it has no warning or failure

  void add(Fault fault) { faults.push_back(std::move(fault)); }
  void add(const FindingKind& kind, Impact impact, Strings subjects, std::string summary,
           Strings evidence, Fixes fixes) {
    add({&kind, impact, std::move(subjects), std::move(summary), std::move(evidence),
         std::move(fixes)});
  }
  void pass(Layer layer, std::string summary) {
    checks.push_back({std::string(name_of(layer)), CheckStatus::ok, std::move(summary)});
  }
  void skip(Layer layer, std::string reason) {
    checks.push_back(Check::skipped(name_of(layer), std::move(reason)));
  }
};

class Assessment;

// What a rule needs in order to run: nothing, a finished survey, or a finished survey of a running
// machine rather than of a snapshot.
RDMADOCTOR_ENUM(Needs, nothing, survey, live_machine);

// The rules of one file, and the kinds of finding that they report, in the order to fix them.
struct RuleSet {
  Kinds kinds;
  // The first phase reads only facts. Only its faults can make a port unusable.
  void (*first_phase)(const MachineView&, Results&) = nullptr;
  // The second phase also reads the faults of the first, and which ports are usable.
  void (*second_phase)(const Assessment&, Results&) = nullptr;
  Needs needs = Needs::survey;
};

// A rule of the second phase that only one command runs.
using CommandRule = std::function<void(const Assessment&, Results&)>;

// One machine, and what the rules found there. It does not change once it is constructed.
class Assessment : public MachineView {
 public:
  Assessment(MachineView view, std::span<const RuleSet* const> rule_sets,
             const CommandRule& command_rule);
  // Faults are referred to by address, so a copy would point into the original.
  Assessment(const Assessment&) = delete;
  Assessment& operator=(const Assessment&) = delete;
  ~Assessment() = default;

  [[nodiscard]] const std::vector<Fault>& first_faults() const { return first_.faults; }
  [[nodiscard]] const Results& second_results() const { return second_; }
  [[nodiscard]] const Fault* find(const FindingKind& kind) const;  // among the first phase's
  // Nothing for a layer that does not apply to this machine.
  [[nodiscard]] std::optional<Check> check_of(Layer layer) const;

  [[nodiscard]] std::vector<const Fault*> blockers_of(const PortView& view) const;
  [[nodiscard]] bool knows_if_usable(const PortView& view) const;
  [[nodiscard]] bool usable(const PortView& view) const;
  [[nodiscard]] PortList usable_ports() const;
  // The ports that --expect-ports counts, and that --expect-rate applies to.
  [[nodiscard]] PortList ports_that_count() const {
    return focus.links_only ? ports_where(&PortView::active) : usable_ports();
  }

 private:
  Results first_;
  Results second_;
  std::multimap<std::string, const Fault*> blockers_;  // by subject, with "" for every port
};

}  // namespace rdmadoctor
