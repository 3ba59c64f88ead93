#include "report/explain/catalogue.hpp"

namespace rdmadoctor {

std::span<const CatalogueEntry> mesh_entries() {
  return {};
}

}  // namespace rdmadoctor
