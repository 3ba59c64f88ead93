#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

// `survey` is any look at the machine that was finished, and `live` one that is not of a snapshot.
RDMADOCTOR_ENUM(Needs, nothing, survey, live);

struct ListedRules {
  const RuleSet* rules;
  Needs needs = Needs::nothing;
};

// Within a layer, findings are reported in this order.
constexpr auto all_rules = std::to_array<ListedRules>({{&kernel_rules, Needs::survey},
                                                       {&incident_rules},
                                                       {&device_file_rules, Needs::live},
                                                       {&rdma_cm_rules, Needs::survey},
                                                       {&user_space_rules, Needs::survey},
                                                       {&middleware_rules, Needs::survey},
                                                       {&limit_rules, Needs::live},
                                                       {&link_state_rules, Needs::survey},
                                                       {&link_speed_rules, Needs::survey},
                                                       {&link_history_rules, Needs::survey},
                                                       {&link_identity_rules, Needs::survey},
                                                       {&bond_rules, Needs::survey},
                                                       {&pcie_rules, Needs::survey},
                                                       {&port_count_rules, Needs::survey},
                                                       {&addressing_rules, Needs::live},
                                                       {&lookup_rules},
                                                       {&environment_rules, Needs::live},
                                                       {&softroce_rules, Needs::live},
                                                       {&rxe_change_rules},
                                                       {&loopback_rules, Needs::survey},
                                                       {&control_rules},
                                                       {&pairing_rules},
                                                       {&path_mtu_rules},
                                                       {&path_failure_rules},
                                                       {&path_quality_rules},
                                                       {&expectation_rules},
                                                       {&attendance_rules},
                                                       {&blame_rules},
                                                       {&drift_rules}});

void skip_live_layers(const MachineView& /*host*/, Results& out) {
  for (const Layer layer : {Layer::nodes, Layer::limits, Layer::addressing, Layer::environment}) {
    out.skip(layer, not_in_snapshot);
  }
}

}  // namespace

Assessment assess(MachineView view, const CommandRule& command_rule) {
  static const RuleSet snapshot_rules({}, skip_live_layers);
  const Machine& machine = view.machine;
  std::vector<const RuleSet*> chosen(machine.is_snapshot() ? 1 : 0, &snapshot_rules);
  for (const auto& [rules, needs] : all_rules) {
    if (needs == Needs::nothing ||
        (machine.surveyed && !(needs == Needs::live && machine.is_snapshot()))) {
      chosen.push_back(rules);
    }
  }
  return {std::move(view), chosen, command_rule};
}

const Kinds& catalogue() {
  static const Kinds all = [] {
    Kinds sorted;
    for (const auto& listed : all_rules) {
      append(sorted, listed.rules->kinds);
    }
    std::ranges::stable_sort(
        sorted, {}, [](auto* it) { return std::ranges::find(layers_bottom_up, it->layer); });
    return sorted;
  }();
  return all;
}

const FindingKind* find_kind(std::string_view id) {
  const auto found = std::ranges::find(catalogue(), id, &FindingKind::id);
  return found != catalogue().end() ? *found : nullptr;
}

}  // namespace rdmadoctor
