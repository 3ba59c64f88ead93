#include "report/engine/severity.hpp"

#include "report/rules/catalogue.hpp"

namespace rdmadoctor {
namespace {

constexpr int withheld = 4;

// How far a port is from being the one that the user means to use: not passed in at all is
// furthest, then without its interface, then merely idle.
int remoteness(const Fault& fault) {
  if (fault.impact != Impact::blocks_by_intent) {
    return 0;
  }
  if (catalogue_entry(fault.id).layer <= Layer::nodes) {
    return withheld;
  }
  return fault.id == "netns.no-netdev" ? 2 : 1;
}

class Scales {
 public:
  Scales(const Examination& exam, const FaultFilter& bears_on_question) : exam_(exam) {
    int nearest = std::numeric_limits<int>::max();
    for (const auto& view : exam.ports) {
      auto faults = exam.blocking(view);
      std::erase_if(faults, [&](const Fault* fault) { return !bears_on_question(*fault); });
      any_port_left_ |= faults.empty();
      int distance = 0;
      for (const Fault* fault : faults) {
        distance |= remoteness(*fault);
      }
      on_any_port_.insert(faults.begin(), faults.end());
      if (distance < withheld) {
        some_port_given_ = true;
        on_a_given_port_.insert(faults.begin(), faults.end());
      }
      if (distance < nearest) {
        nearest = distance;
        in_the_way_.clear();
      }
      if (distance == nearest) {
        in_the_way_.insert(faults.begin(), faults.end());
      }
    }
  }

  [[nodiscard]] Severity severity_of(const Fault& fault) const {
    switch (fault.breaks_expectation ? Impact::failure : fault.impact) {
      case Impact::note:
        return Severity::info;
      case Impact::warning:
        return Severity::warn;
      case Impact::failure:
        return Severity::fail;
      case Impact::blocks:
        if (!exam_.names_devices() && concerns_only_withheld_ports(fault)) {
          return Severity::info;
        }
        return any_port_left_ && !exam_.names_devices() ? Severity::warn : Severity::fail;
      case Impact::blocks_by_intent:
        break;
    }
    // In a pod that was given one device of fifty, the other 49 are not why it does not work.
    const bool matters = !any_port_left_ && (in_the_way_.contains(&fault) || exam_.ports.empty());
    return matters || exam_.names_devices() ? Severity::fail : Severity::info;
  }

 private:
  [[nodiscard]] bool concerns_only_withheld_ports(const Fault& fault) const {
    return some_port_given_ && on_any_port_.contains(&fault) && !on_a_given_port_.contains(&fault);
  }

  const Examination& exam_;
  bool some_port_given_ = false;
  std::set<const Fault*> on_any_port_;
  std::set<const Fault*> on_a_given_port_;
  bool any_port_left_ = false;
  std::set<const Fault*> in_the_way_;
};

}  // namespace

std::vector<Finding> weigh(const Examination& exam, const FaultFilter& bears_on_question) {
  const Scales scales(exam, bears_on_question);
  std::vector<Finding> findings;
  for (const Fault& fault : exam.faults()) {
    if (bears_on_question(fault)) {
      findings.push_back({fault.id, scales.severity_of(fault), Side::local, std::nullopt,
                          fault.subjects, fault.summary, fault.evidence, fault.fixes,
                          contains(exam.options.ignore, fault.id)});
    }
  }
  return findings;
}

void sort_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.ignored, -static_cast<int>(finding.severity),
                      &catalogue_entry(finding.id));
  });
}

}  // namespace rdmadoctor
