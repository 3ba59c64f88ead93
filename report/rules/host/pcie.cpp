#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::pcie_degraded(
    "pcie.degraded", Layer::link, "a PCIe link runs below what both its ends can do",
    "A link between the adapter and the CPU trained to fewer lanes or a lower speed, which caps "
    "the bandwidth whatever the port's rate. A fast card in a slower slot is not reported.",
    "Reseat the card and its riser, and check the slot's settings in the BIOS.");

namespace {

// A hypervisor's bridge claims a speed and width that say nothing of the real slot.
constexpr std::array emulated_bridge_vendors{0x1b36U, 0x1af4U, 0x15adU, 0x1414U, 0x1d0fU, 0x1ae0U};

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

void report_degraded_pcie(const MachineView& host, Results& out) {
  Fault fault{.kind = &kinds::pcie_degraded, .impact = Impact::warning};
  Strings shortfalls;
  Term first_address;
  for (const PortView* view : host.ports_where(&PortView::active)) {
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
  fault.fixes = {
      as_root("reseat the card and its riser, and check the slot's speed and bifurcation in "
              "the BIOS",
              {fmt::format("lspci -vv -s {} | grep Lnk", shell_quote(first_address))})};
  out.add(std::move(fault));
}

}  // namespace

const RuleSet pcie_rules({&kinds::pcie_degraded}, report_degraded_pcie);

}  // namespace rdmadoctor
