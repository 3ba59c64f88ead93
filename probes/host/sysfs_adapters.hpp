#pragma once

#include "probes/facts/device.hpp"
#include "probes/system/file_tree.hpp"

// What sysfs says of the PCI functions behind RDMA devices.
namespace rdmadoctor {

std::optional<PciFunction> read_pci_function(const FileTree& files, const std::string& directory);

// The links from that function up to the root, as far as both their ends are known.
std::vector<PcieLink> read_pcie_links(const FileTree& files, const std::string& directory);

// PCI functions that could do RDMA and are behind no RDMA device.
std::vector<PciFunction> find_idle_adapters(const FileTree& files);

}  // namespace rdmadoctor
