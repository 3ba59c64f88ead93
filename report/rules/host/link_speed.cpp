#include "report/engine/words.hpp"
#include "report/rules/host/link.hpp"

namespace rdmadoctor {
namespace {

constexpr double fastest_lane_never_sold_alone = 25;

// A hypervisor's bridge claims a speed and width that say nothing of the real slot.
constexpr std::array emulated_bridge_vendors{0x1b36U, 0x1af4U, 0x15adU, 0x1414U, 0x1d0fU, 0x1ae0U};

struct Slowness {
  const PortView* view;
  std::string evidence;
  bool looks_meant = false;
};

std::optional<Slowness> slowness_of(const Examination& exam, const PortView& view, double rate) {
  const auto twins = ports_of_same_model(exam, view);
  PortList faster = twins;
  std::erase_if(faster, [&](const PortView* it) { return real_rate(*it) <= rate; });
  const bool infiniband = view.fabric == Fabric::infiniband;
  const auto runs_at = fmt::format(
      "{} runs at {:g} Gb/s{}", view.subject, rate,
      infiniband && view.port.lanes.known() ? fmt::format(" ({}X)", *view.port.lanes) : "");
  // Several slow ports beside fewer fast ones are another network, as is an Ethernet card's one
  // slow port beside its one fast one. Where boards are not known, a group may be another board.
  if (const auto alike = twins.size() - faster.size() + 1; faster.size() >= alike) {
    const bool unused = exam.machine.network.netdevs.known() && !view.has_routable_address();
    return Slowness{&view,
                    fmt::format("{}; {} of the same model at {:g}", runs_at,
                                listing(subjects_of(faster), 2), real_rate(*faster[0]).value_or(0)),
                    (!infiniband && (faster.size() == alike || unused)) ||
                        (view.device.board.empty() && alike > 1)};
  }
  if (infiniband && view.port.lanes.is(1) && rate <= fastest_lane_never_sold_alone) {
    return Slowness{&view, runs_at + ": one lane, where a cable has four"};
  }
  return std::nullopt;
}

std::optional<std::string> pcie_shortfall(const PcieLink& link) {
  const auto speed = std::min(link.lower.max_speed.value_or(0), link.upper.max_speed.value_or(0));
  const auto width = std::min(link.lower.max_width.value_or(0), link.upper.max_width.value_or(0));
  // A width of 0 or 255 is a function with no link of its own, or one that does not answer.
  const bool measured = link.speed.known() && link.width.value_or(0) > 0 && width <= 32;
  if (!measured || contains(emulated_bridge_vendors, link.upper.vendor) ||
      (*link.speed >= speed && *link.width >= width)) {
    return std::nullopt;
  }
  return fmt::format("{} runs at {:g} GT/s x{}; it and {} above it can do {:g} GT/s x{}",
                     link.lower.address, *link.speed, *link.width, link.upper.address, speed,
                     width);
}

Strings bond_troubles(const Bond& bond) {
  int fastest = 0;
  for (const auto& member : bond.members) {
    fastest = std::max(fastest, member.speed_mbit.value_or(0));
  }
  Strings troubles;
  for (const auto& [name, up, speed_mbit] : bond.members) {
    if (up.is(false)) {
      troubles.push_back(
          fmt::format("{}, a member of {} ({}), is down", name, bond.name, bond.mode));
    } else if (const int speed = speed_mbit.value_or(0); speed > 0 && speed < fastest) {
      troubles.push_back(fmt::format("{}, a member of {}, runs at {:g} Gb/s, and another at {:g}",
                                     name, bond.name, speed / 1e3, fastest / 1e3));
    }
  }
  return troubles;
}

}  // namespace

std::optional<double> real_rate(const PortView& view) {
  return view.port.state > PortState::down && !is_software(view.device) ? view.port.rate_gbit.value
                                                                        : std::nullopt;
}

Fix look_at_cable(const PortView& view, std::string what) {
  if (driven_by(view.device, "hfi1")) {
    return {"fabric", std::move(what), {"opainfo"}, true};
  }
  if (view.fabric == Fabric::infiniband) {
    return {"fabric",
            std::move(what),
            {fmt::format("ibportstate -C {0} -P {1} -D 0 {1}", shell_quote(view.device.name),
                         view.port.number)},
            true};
  }
  return {
      "fabric", std::move(what),
      view.port.netdev.empty() ? Strings() : Strings{"ethtool " + shell_quote(view.port.netdev)}};
}

void report_slow_links(Examination& exam) {
  std::vector<Slowness> slow;
  for (const PortView* view : ports_where(exam, &PortView::active)) {
    const auto rate = real_rate(*view);
    if (auto slowness = rate ? slowness_of(exam, *view, *rate) : std::nullopt) {
      slow.push_back(std::move(*slowness));
    }
  }
  if (slow.empty()) {
    return;
  }
  Fault fault{
      .id = "link.slow",
      .impact = std::ranges::all_of(slow, &Slowness::looks_meant) ? Impact::note : Impact::warning,
      .evidence = first_few(slow, [](const Slowness& it) { return it.evidence; }),
      .fixes = {look_at_cable(*slow[0].view,
                              "reseat or replace the cable, and check which speeds the "
                              "switch port allows")}};
  for (const auto& each : slow) {
    fault.subjects.push_back(each.view->subject);
  }
  fault.summary =
      fmt::format("{} {} slower than {} could be", listing(fault.subjects, 3),
                  agreeing(fault.subjects, "is", "are"), agreeing(fault.subjects, "it", "they"));
  exam.add(std::move(fault));
}

void report_degraded_pcie(Examination& exam) {
  Fault fault{.id = "pcie.degraded", .impact = Impact::warning};
  Strings shortfalls;
  Term first_address;
  for (const PortView* view : ports_where(exam, &PortView::active)) {
    for (const auto& link : view->device.pcie) {
      if (const auto shortfall = pcie_shortfall(link)) {
        add_once(fault.subjects, view->device.name);
        add_once(shortfalls, *shortfall);
        first_address = first_address.empty() ? link.lower.address : first_address;
      }
    }
  }
  if (shortfalls.empty()) {
    return;
  }
  fault.summary =
      "a PCIe link has trained below what both its ends can do, on " + listing(fault.subjects, 3);
  fault.evidence = first_few(shortfalls);
  fault.fixes = {{"host",
                  "reseat the card and its riser, and check the slot's speed and bifurcation in "
                  "the BIOS",
                  {fmt::format("lspci -vv -s {} | grep Lnk", shell_quote(first_address))},
                  true}};
  exam.add(std::move(fault));
}

void report_degraded_bonds(Examination& exam) {
  Fault fault{.id = "link.bond-degraded", .impact = Impact::warning};
  Strings bonds;
  Strings troubles;
  for (const PortView* view : ports_where(exam, &PortView::active)) {
    const Bond bond = view->port.bond.value_or(Bond{});
    for (const auto& trouble : bond_troubles(bond)) {
      add_once(fault.subjects, view->subject);
      add_once(bonds, bond.name);
      add_once(troubles, trouble);
    }
  }
  if (bonds.empty()) {
    return;
  }
  fault.summary = fmt::format("{} {} a member that is down or slow", listing(bonds, 3),
                              agreeing(bonds, "has", "have"));
  fault.evidence = first_few(troubles);
  fault.fixes = {{"host",
                  "bring that member up, and check its cable and switch port",
                  {"cat " + shell_quote("/proc/net/bonding/" + bonds[0])}}};
  exam.add(std::move(fault));
}

}  // namespace rdmadoctor
