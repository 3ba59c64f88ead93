#include "report/engine/words.hpp"
#include "report/formats/text_parts.hpp"

namespace rdmadoctor {
namespace {

struct Row {
  const DeviceEntry* device;
  const PortEntry* port;

  [[nodiscard]] std::string subject() const {
    return fmt::format("{}/{}", device->name, port->port);
  }
};

// Among fifty ports, the one that works is the one to see.
std::vector<Row> ports_best_first(const Report& report) {
  std::vector<Row> rows;
  for (const auto& device : report.devices) {
    for (const auto& port : device.ports) {
      rows.push_back({&device, &port});
    }
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) {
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

std::string usable_text(const PortEntry& port) {
  if (!port.usable) {
    return "unknown";
  }
  return *port.usable ? "yes" : "no" + (port.blocked_by.empty() ? "" : ": " + port.blocked_by[0]);
}

std::string rate_text(const Row& row) {
  if (row.port->rate_gbit) {
    return fmt::format("{:g} Gb/s", *row.port->rate_gbit);
  }
  return row.device->software ? "software" : "-";
}

void write_counters(Page& page, const std::string& label, const Counters& counters,
                    const char* sign) {
  Strings counts;
  for (const auto& [name, value] : counters) {
    if (value != 0) {
      counts.push_back(fmt::format("{}{}{}", name, sign, value));
    }
  }
  if (!counts.empty()) {
    page.put("  ").put(label + ": ").wrap(join(counts, " "), 4);
  }
}

void write_watch(Page& page, const Row& row, const WatchEntry& watch) {
  Strings changes;
  for (const auto& change : watch.changes) {
    changes.push_back(fmt::format("{} at {:.1f} s", name_of(change.state), change.at_s));
  }
  if (!changes.empty()) {
    page.put("  ").put(row.subject() + " was seen ").wrap(listing(changes, 6), 4);
  }
  write_counters(page, row.subject() + " while watched", watch.increases, "+");
}

void write_holders(Page& page, const Report& report) {
  constexpr std::size_t most_rows = 16;
  std::vector<Strings> table{{"DEVICE", "HELD BY", "PID", "QPS", "MRS"}};
  for (const auto& device : report.devices) {
    for (const auto& holder : device.holders.value_or(std::vector<Holder>())) {
      table.push_back({device.name, holder.program.empty() ? "(not visible here)" : holder.program,
                       or_dash(holder.pid), std::to_string(holder.queue_pairs),
                       std::to_string(holder.memory_regions)});
    }
  }
  if (table.size() > most_rows + 2 && !page.verbose()) {
    const auto more = fmt::format("and {} more", table.size() - 1 - most_rows);
    table.resize(most_rows + 1);
    table.push_back({"", more, "", "", ""});
  }
  page.table(table);
}

}  // namespace

void write_devices(Page& page, const Report& report) {
  std::vector<Strings> ports{{"PORT", "FABRIC", "STATE", "RATE", "NETDEV", "USABLE"}};
  std::vector<Strings> devices{{"DEVICE", "DRIVER", "PROVIDER", "NODE", "FIRMWARE", "PCI", "NUMA"}};
  std::vector<const DeviceEntry*> listed;
  for (const Row& row : ports_best_first(report)) {
    ports.push_back({row.subject(), std::string(fabric_text(row.port->fabric)),
                     std::string(name_of(row.port->state)), rate_text(row),
                     or_dash(row.port->netdev), usable_text(*row.port)});
    add_once(listed, row.device);
  }
  for (const auto& device : report.devices) {
    add_once(listed, &device);
  }
  for (const DeviceEntry* device : listed) {
    devices.push_back({device->name, or_dash(device->driver), or_dash(device->provider),
                       std::string(base_name(or_dash(device->node))), or_dash(device->firmware),
                       or_dash(device->pci_address), or_dash(device->numa_node)});
  }
  page.table(ports);
  page.table(devices);
}

void write_links(Page& page, const Report& report) {
  std::vector<Strings> table{{"PORT", "STATE", "PHYSICAL", "RATE", "FABRIC", "LID", "NETDEV"}};
  const auto rows = ports_best_first(report);
  for (const Row& row : rows) {
    table.push_back({row.subject(), std::string(name_of(row.port->state)),
                     std::string(name_of(row.port->physical_state)), rate_text(row),
                     std::string(fabric_text(row.port->fabric)), or_dash(row.port->lid),
                     or_dash(row.port->netdev)});
  }
  page.table(table);
  for (const Row& row : rows) {
    if (page.verbose()) {
      write_counters(page, row.subject() + " since boot", row.port->counters.value_or(Counters()),
                     "=");
    }
    if (row.port->watch) {
      write_watch(page, row, *row.port->watch);
    }
  }
  write_holders(page, report);
  page.blank();
}

void write_gids(Page& page, const Report& report) {
  for (const Row& row : ports_best_first(report)) {
    const auto gids = row.port->gids.value_or(std::vector<GidEntry>());
    if (gids.empty()) {
      page.put("  ").wrap(
          row.subject() + (row.port->gids ? " has no GID" : ": the GID table could not be read"),
          4);
      continue;
    }
    std::vector<Strings> table{{row.subject(), "ADDRESS", "TYPE", "NETDEV", "CHOSEN BY"}};
    for (const auto& gid : gids) {
      table.push_back(
          {fmt::format("{} {}", gid.index == row.port->gid_index ? "*" : " ", gid.index),
           gid.address.text(), std::string(gid_type_text(gid.type)),
           gid.local == false ? "not here" : or_dash(gid.netdev), join(gid.picked_by, " ")});
    }
    page.table(table);
  }
  page.blank();
}

void write_softroce(Page& page, const Report& report) {
  std::vector<Strings> table{{"LINK", "NETDEV", "STATE", "MTU", "GID", "USABLE"}};
  for (const Row& row : ports_best_first(report)) {
    table.push_back({row.device->name, or_dash(row.port->netdev),
                     std::string(name_of(row.port->state)), or_dash(row.port->mtu),
                     or_dash(row.port->gid_index), usable_text(*row.port)});
  }
  page.table(table);
}

}  // namespace rdmadoctor
