#pragma once

#include "probes/base/text.hpp"
#include "report/engine/port_view.hpp"

namespace rdmadoctor {

// An environment variable with which a library is told which devices to use, read as that library
// reads it.
struct DeviceFilter {
  struct Entry {
    std::string name;
    std::optional<int> port;
  };

  std::string variable;
  std::string value;
  std::string library;
  bool excludes = false;
  bool exact = false;
  bool names_interfaces = false;
  std::vector<Entry> entries;

  [[nodiscard]] bool matches(const Entry& entry, const PortView& view) const;
  [[nodiscard]] bool admits(const PortView& view) const;
};

// Those that are set and restrict anything.
std::vector<DeviceFilter> device_filters(const Process& process);

}  // namespace rdmadoctor
