#pragma once

#include <span>

#include "report/engine/finding.hpp"

namespace rdmadoctor {

using CatalogueEntry = FindingKind;

// Every finding, from the lowest layer up: the order in which they are worth fixing.
std::span<const CatalogueEntry> catalogue();

const CatalogueEntry* find_in_catalogue(std::string_view id);

// Throws for an id that is not there, which is a bug.
const CatalogueEntry& catalogue_entry(std::string_view id);

Strings finding_ids();

}  // namespace rdmadoctor
