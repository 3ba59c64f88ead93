#pragma once

#include "report/engine/report.hpp"

namespace rdmadoctor {

// What the tables of `devices`, `link`, `gids` and `rxe` have in common.

struct PortRow {
  const DeviceEntry* device;
  const PortEntry* port;

  [[nodiscard]] std::string subject() const {
    return fmt::format("{}/{}", device->name, port->port);
  }
};

// Usable ports come first, so that they are easy to find among fifty.
inline std::vector<PortRow> ports_best_first(const Report& report) {
  std::vector<PortRow> rows;
  for (const auto& device : report.devices) {
    for (const auto& port : device.ports) {
      rows.push_back({&device, &port});
    }
  }
  std::ranges::stable_sort(rows, {}, [](const PortRow& row) {
    return std::pair(row.port->usable != true, row.port->state != PortState::active);
  });
  return rows;
}

template <class T>
std::string or_dash(const std::optional<T>& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return value.value_or("").empty() ? "-" : value.value_or("");
  } else {
    return value ? std::to_string(*value) : "-";
  }
}

inline std::string usable_text(const PortEntry& port) {
  if (!port.usable) {
    return "unknown";
  }
  return *port.usable ? "yes" : "no" + (port.blocked_by.empty() ? "" : ": " + port.blocked_by[0]);
}

inline std::string port_rate_text(const PortRow& row) {
  if (row.port->rate_gbit) {
    return fmt::format("{:g} Gb/s", *row.port->rate_gbit);
  }
  return row.device->software ? "software" : "-";
}

}  // namespace rdmadoctor
