#include "report/rules/apps/device_filters.hpp"

namespace rdmadoctor {
namespace {

struct Syntax {
  const char* variable;
  const char* library;
  bool exact;
  bool has_markers;  // a leading ^ excludes, and = asks for exact names
  bool names_interfaces = false;
};

constexpr std::array syntaxes{
    Syntax{"NCCL_IB_HCA", "NCCL", false, true},
    Syntax{"UCX_NET_DEVICES", "UCX", true, true},
    Syntax{"NVSHMEM_HCA_LIST", "NVSHMEM", false, true},
    Syntax{"FI_VERBS_DEVICE_NAME", "libfabric", false, false},
    Syntax{"FI_VERBS_IFACE", "libfabric", false, false, true},
    Syntax{"OMPI_MCA_btl_openib_if_include", "Open MPI", true, false},
};

bool take_prefix(std::string_view& text, char marker) {
  const bool present = text.starts_with(marker);
  text.remove_prefix(present ? 1 : 0);
  return present;
}

DeviceFilter parse_filter(const Syntax& syntax, const std::string& value) {
  DeviceFilter filter{syntax.variable, value, syntax.library};
  std::string_view rest = value;
  filter.excludes = syntax.has_markers && take_prefix(rest, '^');
  filter.exact = (syntax.has_markers && take_prefix(rest, '=')) || syntax.exact;
  filter.names_interfaces = syntax.names_interfaces;
  for (const auto& item : split(rest, ",")) {
    const auto parts = split(item, ":");
    if (!parts.empty()) {
      filter.entries.push_back(
          {parts[0], parts.size() > 1 ? parse_integer<int>(parts[1]) : std::nullopt});
    }
  }
  return filter;
}

}  // namespace

bool DeviceFilter::matches(const Entry& entry, const PortView& view) const {
  if (names_interfaces) {
    return std::ranges::any_of(view.interfaces,
                               [&](const Netdev* it) { return it->name.starts_with(entry.name); });
  }
  // To UCX, a name without a port is a network interface.
  if (library == "UCX" && !entry.port) {
    return false;
  }
  return (exact ? view.device.name == entry.name : view.device.name.starts_with(entry.name)) &&
         entry.port.value_or(view.port.number) == view.port.number;
}

bool DeviceFilter::selects(const PortView& view) const {
  return excludes !=
         std::ranges::any_of(entries, [&](const Entry& it) { return matches(it, view); });
}

std::vector<DeviceFilter> device_filters(const Process& process) {
  std::vector<DeviceFilter> filters;
  for (const auto& syntax : syntaxes) {
    auto filter = parse_filter(syntax, process.variable(syntax.variable).value_or(""));
    if (!filter.entries.empty() && !(filter.library == "UCX" && filter.value == "all")) {
      filters.push_back(std::move(filter));
    }
  }
  return filters;
}

}  // namespace rdmadoctor
