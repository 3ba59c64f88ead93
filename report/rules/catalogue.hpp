#pragma once

#include <span>

#include "report/engine/finding.hpp"

namespace rdmadoctor {

struct CatalogueEntry {
  std::string_view id;
  Layer layer;
  std::string_view title;
  std::string_view cause;
  std::string_view remedy;
};

// Every finding, from the lowest layer up: the order in which they are worth fixing.
std::span<const CatalogueEntry> catalogue();

// Its parts, in order.
std::span<const CatalogueEntry> host_entries();
std::span<const CatalogueEntry> port_entries();
std::span<const CatalogueEntry> path_entries();
std::span<const CatalogueEntry> mesh_entries();

const CatalogueEntry* find_in_catalogue(std::string_view id);

// Throws for an id that is not there, which is a bug.
const CatalogueEntry& catalogue_entry(std::string_view id);

Strings finding_ids();

}  // namespace rdmadoctor
