#include "report/rules/catalogue.hpp"

#include <stdexcept>

namespace rdmadoctor {

std::span<const CatalogueEntry> catalogue() {
  static const auto all = [] {
    std::vector<CatalogueEntry> joined;
    for (const auto part : {host_entries(), port_entries(), path_entries(), mesh_entries()}) {
      joined.insert(joined.end(), part.begin(), part.end());
    }
    return joined;
  }();
  return all;
}

const CatalogueEntry* find_in_catalogue(std::string_view id) {
  const auto all = catalogue();
  return find_where(all, [&](const CatalogueEntry& entry) { return entry.id == id; });
}

const CatalogueEntry& catalogue_entry(std::string_view id) {
  const auto* entry = find_in_catalogue(id);
  if (entry == nullptr) {
    throw std::logic_error(fmt::format("{} is not in the catalogue", id));
  }
  return *entry;
}

Strings finding_ids() {
  Strings ids;
  for (const auto& entry : catalogue()) {
    ids.emplace_back(entry.id);
  }
  return ids;
}

}  // namespace rdmadoctor
