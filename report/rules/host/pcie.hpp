#pragma once

#include <map>

#include "report/engine/finding.hpp"
#include "report/engine/machine_view.hpp"

namespace rdmadoctor {

struct NarrowLink {
  double gbit = 0;  // what it can carry
  std::string evidence;
};
using NarrowLinks = std::map<const PortView*, NarrowLink>;

// The active ports whose adapter's own PCIe link cannot carry their rate.
NarrowLinks narrow_pcie_links(const MachineView& host);

Fix move_to_faster_slot(const PortView& view);

}  // namespace rdmadoctor
