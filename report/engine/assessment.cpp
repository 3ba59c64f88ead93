#include "report/engine/assessment.hpp"

namespace rdmadoctor {
namespace {

template <class Rule, class Input>
void run_rule(const Rule& rule, const Input& input, Results& all) {
  Results own;
  if (rule) {
    rule(input, own);
  }
  append(all.faults, own.faults);
  append(all.annotations, own.annotations);
  append(all.checks, own.checks);
}

}  // namespace

Assessment::Assessment(MachineView view, std::span<const RuleSet* const> rule_sets,
                       const CommandRule& command_rule)
    : MachineView(std::move(view)) {
  for (const RuleSet* rules : rule_sets) {
    run_rule(rules->first_phase, *this, first_);
  }
  for (const Fault& fault : first_.faults) {
    for (const auto& subject : fault.subjects.empty() ? Strings{""} : fault.subjects) {
      if (fault.blocks()) {
        blockers_.emplace(subject, &fault);
      }
    }
  }
  Results second;
  for (const RuleSet* rules : rule_sets) {
    run_rule(rules->second_phase, *this, second);
  }
  run_rule(command_rule, *this, second);
  second_ = std::move(second);
}

const Fault* Assessment::find(const FindingKind& kind) const {
  return find_where(first_.faults, [&](const Fault& fault) { return fault.kind == &kind; });
}

// A command's own rule runs last, and says what the layer means for that command.
std::optional<Check> Assessment::check_of(Layer layer) const {
  std::optional<Check> last;
  for (const Results* phase : {&first_, &second_}) {
    for (const Check& check : phase->checks) {
      last = check.id == name_of(layer) ? check : last;
    }
  }
  return last;
}

std::vector<const Fault*> Assessment::blockers_of(const PortView& view) const {
  std::vector<const Fault*> found;
  for (const auto& subject : {std::string(), view.device.name, view.subject}) {
    const auto [first, last] = blockers_.equal_range(subject);
    for (auto entry = first; entry != last; ++entry) {
      found.push_back(entry->second);
    }
  }
  std::ranges::sort(found);
  return found;
}

bool Assessment::knows_if_usable(const PortView& view) const {
  if (!blockers_of(view).empty()) {
    return true;
  }
  return machine.is_snapshot()             ? view.port.state != PortState::unknown
         : machine.view() == View::process ? machine.user_space.has_value()
                                           : view.device.verbs.has_value();
}

bool Assessment::usable(const PortView& view) const {
  const bool has_gid = view.fabric != Fabric::roce || !view.gids.empty() || machine.is_snapshot();
  return view.active() && can_open(view.device) && has_gid && blockers_of(view).empty();
}

PortList Assessment::usable_ports() const {
  return ports_where([&](const PortView& view) { return usable(view); });
}

}  // namespace rdmadoctor
