#include "cli/manual/manual.hpp"
#include "report/rules/catalogue.hpp"

namespace rdmadoctor {

std::string findings_table() {
  std::string table = "| Layer | Id | Meaning |\n|---|---|---|\n";
  std::optional<Layer> last;
  for (const auto& entry : catalogue()) {
    const auto layer = entry.layer == last ? "" : fmt::format("{} ", name_of(entry.layer));
    table += fmt::format("| {}| `{}` | {} |\n", layer, entry.id, entry.title);
    last = entry.layer;
  }
  return table;
}

}  // namespace rdmadoctor
