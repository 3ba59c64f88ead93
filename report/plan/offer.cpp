#include "report/plan/offer.hpp"

#include "report/rules/path/rails.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

std::vector<Netdev> rdma_interfaces(const Machine& machine, const Options& options) {
  const Examination exam(machine, options);
  std::vector<const Netdev*> used;
  for (const auto& view : exam.ports) {
    for (const Netdev* netdev : view.interfaces) {
      add_once(used, netdev);
    }
  }
  std::vector<Netdev> netdevs;
  for (const Netdev* netdev : used) {
    netdevs.push_back(*netdev);
    netdevs.back().mac.clear();
  }
  return netdevs;
}

bool owns_a_node(const Machine& machine, unsigned group) {
  return std::ranges::any_of(machine.devices, [&](const Device& device) {
    return device.node && device.node->file.known() && device.node->file->gid == group;
  });
}

}  // namespace

Machine shareable_facts(Machine machine, const Options& options) {
  if (machine.network.netdevs.known()) {
    machine.network.netdevs = rdma_interfaces(machine, options);
  }
  std::erase_if(machine.devices, [&](const Device& device) { return !options.selects(device); });
  for (auto& device : machine.devices) {
    std::erase_if(device.ports, [&](const Port& port) { return !options.selects(device, port); });
  }
  machine.process.environment.clear();
  std::erase_if(machine.process.groups,
                [&](unsigned group) { return !owns_a_node(machine, group); });
  if (machine.user_space) {
    machine.user_space->middleware.clear();
  }
  return machine;
}

std::optional<PortAddress> offered_address(const Machine& machine, const Options& options,
                                           const PortAddress& chosen) {
  Examination exam(machine, options);
  examine_machine(exam);
  const auto ports = exam.usable_ports();
  const auto* view =
      find_where(ports, [&](const PortView* it) { return it->subject == chosen.subject(); });
  if (view == nullptr || chosen.pkey_index < 0 ||
      chosen.pkey_index >= std::max<std::ptrdiff_t>(std::ssize((*view)->port.pkeys), 1)) {
    return std::nullopt;
  }
  const auto index_of = [](const PortAddress& it) { return it.gid ? it.gid->index : -1; };
  for (auto& candidate : candidate_addresses(**view, std::nullopt)) {
    if (candidate.address.ip == chosen.ip && index_of(candidate.address) == index_of(chosen)) {
      candidate.address.pkey_index = chosen.pkey_index;
      return candidate.address;
    }
  }
  return std::nullopt;
}

}  // namespace rdmadoctor
