#pragma once

#include "probes/facts/device.hpp"
#include "probes/system/file_tree.hpp"

namespace rdmadoctor {

std::optional<PciFunction> read_pci_function(const FileTree& files, const std::string& directory);

// Returns the function's own PCIe link, and those towards the root while both ends are readable.
std::vector<PcieLink> read_pcie_links(const FileTree& files, const std::string& directory);

// Returns the RDMA-capable PCI functions that have no RDMA device.
std::vector<PciFunction> find_idle_adapters(const FileTree& files);

}  // namespace rdmadoctor
