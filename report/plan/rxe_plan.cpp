#include "report/plan/rxe_plan.hpp"

#include <cerrno>

#include "probes/facts/drivers.hpp"
#include "report/engine/words.hpp"

namespace rdmadoctor {
namespace {

// The default route's interface, or without one the only interface that has an address.
std::string obvious_netdev(const Network& network) {
  const Netdev* chosen = network.numbered(network.default_ifindex.value_or(0));
  if (chosen == nullptr && network.netdevs.known()) {
    std::vector<const Netdev*> addressed;
    for (const auto& netdev : *network.netdevs) {
      if (netdev.up && !netdev.loopback && !netdev.infiniband &&
          !std::ranges::all_of(netdev.addresses, &Ip::is_link_local_v6, &InterfaceAddress::ip)) {
        addressed.push_back(&netdev);
      }
    }
    chosen = addressed.size() == 1 ? addressed[0] : nullptr;
  }
  if (chosen != nullptr && chosen->kind == "vlan" && network.numbered(chosen->lower) != nullptr) {
    chosen = network.numbered(chosen->lower);
  }
  return chosen != nullptr ? chosen->name : "";
}

std::string free_name(const Machine& machine) {
  for (int number = 0;; ++number) {
    auto name = fmt::format("rxe{}", number);
    if (std::ranges::count(machine.devices, name, &Device::name) == 0) {
      return name;
    }
  }
}

}  // namespace

RxeChange plan_rxe_setup(const Machine& machine, const Options& options) {
  RxeChange change{options.netdev.empty() ? obvious_netdev(machine.network) : options.netdev,
                   options.name.empty() ? free_name(machine) : options.name};
  for (const auto& device : machine.devices) {
    if (is_rxe(device) && !change.netdev.empty() && !device.ports.empty() &&
        device.ports[0].netdev == change.netdev) {
      change.name = device.name;
      return change;
    }
  }
  if (!contains(machine.kernel.modules_loaded, "rdma_rxe") &&
      std::ranges::none_of(machine.devices, is_rxe)) {
    change.steps.push_back({RxeAction::load_module});
  }
  change.steps.push_back({RxeAction::add_link});
  return change;
}

std::vector<RxeStep> plan_undo(const RxeChange& change) {
  std::vector<RxeStep> undo;
  for (const auto& step : change.steps) {
    if (step.tried && (!step.failure || step.failure->error == ETIMEDOUT)) {
      undo.insert(undo.begin(), {step.action == RxeAction::add_link ? RxeAction::delete_link
                                                                    : RxeAction::unload_module});
    }
  }
  return undo;
}

}  // namespace rdmadoctor
