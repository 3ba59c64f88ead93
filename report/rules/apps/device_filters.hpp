#pragma once

#include "probes/base/text.hpp"
#include "report/engine/port_view.hpp"

namespace rdmadoctor {

// An environment variable that tells a library which devices to use, parsed as that library does.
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
  [[nodiscard]] bool selects(const PortView& view) const;
};

// The filters that are set, except those that select every device.
std::vector<DeviceFilter> device_filters(const Process& process);

}  // namespace rdmadoctor
