#include "report/engine/severity.hpp"

#include <set>

namespace rdmadoctor {
namespace {

// What the ports that a fault blocks mean to the user.
RDMADOCTOR_ENUM(BlockedPorts, not_wanted, one_of_several, needed);

// Every finding gets its severity here. docs/findings.md states these rules for users.
Severity severity_of(Impact impact, BlockedPorts ports, Relevance relevance) {
  if (impact == Impact::note || relevance == Relevance::at_most_note ||
      (is_blocking(impact) && ports == BlockedPorts::not_wanted)) {
    return Severity::info;
  }
  const bool fails =
      is_blocking(impact) ? ports == BlockedPorts::needed : impact == Impact::failure;
  return fails && relevance != Relevance::at_most_warning ? Severity::fail : Severity::warn;
}

// In a pod that was given one device of fifty, the other 49 are not why RDMA fails. So when no port
// is usable, the faults to report are those of the ports that the user most likely meant to use.
class PortIntent {
 public:
  PortIntent(const Assessment& host, const RelevanceOf& relevance_of) : host_(host) {
    std::map<Signs, std::set<const Fault*>> faults_by_signs;
    for (const auto& view : host.ports) {
      auto faults = host.blockers_of(view);
      std::erase_if(faults, [&](const Fault* it) { return relevance_of(*it) == Relevance::none; });
      const auto has = [&](Impact impact) {
        return std::ranges::count(faults, impact, &Fault::impact) > 0;
      };
      const bool not_given = has(Impact::blocks_device_not_given);
      any_port_unblocked_ |= faults.empty();
      any_port_given_ |= !not_given;
      (not_given ? on_ports_not_given_ : on_given_ports_).insert(faults.begin(), faults.end());
      faults_by_signs[{not_given, has(Impact::blocks_port_of_other_namespace),
                       has(Impact::blocks_unused_port)}]
          .insert(faults.begin(), faults.end());
    }
    if (!faults_by_signs.empty()) {
      on_likeliest_ports_ = std::move(faults_by_signs.begin()->second);
    }
  }

  BlockedPorts blocked_by(const Fault& fault) const {
    if (host_.names_devices()) {
      return BlockedPorts::needed;
    }
    if (fault.impact != Impact::blocks) {
      const bool needed =
          !any_port_unblocked_ && (on_likeliest_ports_.contains(&fault) || host_.ports.empty());
      return needed ? BlockedPorts::needed : BlockedPorts::not_wanted;
    }
    if (any_port_given_ && on_ports_not_given_.contains(&fault) &&
        !on_given_ports_.contains(&fault)) {
      return BlockedPorts::not_wanted;
    }
    return any_port_unblocked_ ? BlockedPorts::one_of_several : BlockedPorts::needed;
  }

 private:
  // Signs that a port was not meant to be used: its device was not given to this container, it is
  // in another namespace, it is unused. Ports with weaker signs, or none, sort first.
  using Signs = std::array<bool, 3>;

  const Assessment& host_;
  bool any_port_unblocked_ = false;
  bool any_port_given_ = false;
  std::set<const Fault*> on_given_ports_;
  std::set<const Fault*> on_ports_not_given_;
  std::set<const Fault*> on_likeliest_ports_;
};

}  // namespace

Findings findings_of(const Assessment& host, const RelevanceOf& relevance_of) {
  const PortIntent intent(host, relevance_of);
  Findings findings;
  for (const auto* faults : {&host.first_faults(), &host.second_results().faults}) {
    for (const Fault& fault : *faults) {
      if (relevance_of(fault) == Relevance::none) {
        continue;
      }
      Finding& finding = findings.emplace_back(Finding{fault});
      for (const auto& [about, evidence, makes_failure] : host.second_results().annotations) {
        if (about == &fault) {
          append(finding.evidence, evidence.empty() ? Strings() : Strings{evidence});
          finding.impact = makes_failure ? Impact::failure : finding.impact;
        }
      }
      finding.severity = severity_of(finding.impact, intent.blocked_by(fault), relevance_of(fault));
    }
  }
  return findings;
}

Finding network_finding(Fault fault, Side side) {
  const Severity severity = severity_of(fault.impact, BlockedPorts::needed, Relevance::full);
  return {std::move(fault), severity, side};
}

}  // namespace rdmadoctor
