#include "report/rules/host/link.hpp"

#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

bool switched_off(const PortView& view) {
  return view.needs_netdev() && view.netdev != nullptr && !view.netdev->up;
}

bool fell_while_watched(const Port& port) {
  return port.watch && !port.watch->changes.empty();
}

// The wire is sound, and something else keeps the port down.
bool held_down(const PortView& view) {
  return view.fabric == Fabric::infiniband && view.port.physical_state == PhysicalState::link_up;
}

std::string why_down(const PortView* view) {
  if (fell_while_watched(view->port)) {
    return fmt::format("{} went down {:.1f} s into the watch", view->subject,
                       view->port.watch->changes.back().at_s);
  }
  if (view->netdev == nullptr || !view->needs_netdev()) {
    const auto state = view->port.physical_state;
    return fmt::format("{} is DOWN, its physical state {}{}", view->subject, name_of(state),
                       state == PhysicalState::polling ? ": it sees nothing at the far end" : "");
  }
  const auto* address =
      find_where(view->netdev->addresses, [](auto& it) { return !it.ip.is_link_local_v6(); });
  return fmt::format("{}: {}{} {}", view->subject, view->netdev->name,
                     address != nullptr ? " (" + address->ip.text() + ")" : "",
                     switched_off(*view)     ? "is switched off"
                     : view->netdev->carrier ? "is up, but the port is not"
                                             : "has no carrier");
}

Fixes bring_up(const PortList& ports) {
  Fix switch_on{"host", "bring the interface up", {}, true};
  Fix look{"host", std::ranges::all_of(ports, [](auto* it) { return held_down(*it); })
                       ? "the cable is sound: look at the subnet manager, or at the host or DPU "
                         "that owns this function"
                       : "check the cable, and the port at its other end"};
  bool all_switched_off = true;
  for (const PortView* view : ports) {
    all_switched_off &= switched_off(*view);
    Fix& fix = switched_off(*view) ? switch_on : look;
    if (fix.commands.size() == 4) {
      continue;
    }
    if (switched_off(*view)) {
      fix.commands.push_back(fmt::format("ip link set dev {} up", shell_quote(view->netdev->name)));
    } else if (view->needs_netdev() && view->netdev != nullptr) {
      fix.commands.push_back("ethtool " + shell_quote(view->netdev->name));
    } else {
      fix.commands.push_back("rdma link show " + shell_quote(view->subject));
    }
  }
  Fixes fixes;
  if (!switch_on.commands.empty()) {
    fixes.push_back(switch_on);
  }
  if (!all_switched_off) {
    fixes.push_back(look);
  }
  return fixes;
}

void report_down(Examination& exam, bool unused) {
  const auto ports = ports_where(exam, [&](const PortView& view) {
    return view.port.state == PortState::down &&
           unused == (!view.has_routable_address() && !exam.names_devices() &&
                      !fell_while_watched(view.port));
  });
  if (const auto subjects = subjects_of(ports); !ports.empty()) {
    exam.add(
        {"link.down", unused ? Impact::blocks_by_intent : Impact::blocks, subjects,
         fmt::format("{} {} down{}", listing(subjects, 3), agreeing(subjects, "is", "are"),
                     unused && exam.machine.network.netdevs.known() ? ", with no address" : ""),
         first_few(ports, why_down), bring_up(ports)});
  }
}

void report_no_subnet_manager(Examination& exam) {
  const auto ports = ports_where(exam, [](const PortView& view) {
    return view.port.state == PortState::init || view.port.state == PortState::armed;
  });
  if (ports.empty()) {
    return;
  }
  const auto subjects = subjects_of(ports);
  const bool others_work = std::ranges::any_of(exam.all_ports(), [](const PortView& it) {
    return it.fabric == Fabric::infiniband && it.active();
  });
  exam.add(
      {"link.no-sm",
       Impact::blocks,
       subjects,
       fmt::format("{} {} a link, but no subnet manager has set it up", listing(subjects),
                   agreeing(subjects, "has", "have")),
       first_few(ports,
                 [](const PortView* view) {
                   return fmt::format("{} is in state {}, its physical state {}", view->subject,
                                      name_of(view->port.state),
                                      name_of(view->port.physical_state));
                 }),
       {others_work ? Fix{"fabric",
                          "other ports are active: see in the subnet manager's log why it skips "
                          "these, or whether they are cabled to another fabric"}
                    : Fix{"fabric",
                          "run a subnet manager, on a switch or on one host",
                          {driven_by(ports[0]->device, "hfi1") ? "systemctl enable --now opafm"
                                                               : "systemctl enable --now opensm"},
                          true}}});
}

}  // namespace

void examine_links(Examination& exam) {
  const auto known =
      ports_where(exam, [](auto& it) { return it.port.state != PortState::unknown; });
  if (known.empty()) {
    exam.skip(Layer::link,
              exam.devices.empty() ? "no device to examine" : "no port's state could be read");
    return;
  }
  const auto active = ports_where(exam, &PortView::active);
  exam.pass(Layer::link,
            fmt::format("{} of {} active", active.size(), counted(exam.ports.size(), "port")));
  report_down(exam, false);
  report_down(exam, true);
  report_no_subnet_manager(exam);
  report_slow_links(exam);
  report_degraded_pcie(exam);
  report_degraded_bonds(exam);
  report_ipoib_down(exam);
  report_partitions(exam);
  report_zero_guids(exam);
  report_flapping(exam);
  report_link_errors(exam);
}

}  // namespace rdmadoctor
