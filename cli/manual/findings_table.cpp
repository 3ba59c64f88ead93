#include "cli/commands/commands.hpp"
#include "cli/manual/manual.hpp"

namespace rdmadoctor {

std::string findings_table() {
  std::string table = "| Layer | Id | Meaning |\n|---|---|---|\n";
  std::optional<Layer> last;
  for (const FindingKind* kind : catalogue()) {
    const auto layer = kind->layer == last ? "" : fmt::format("{} ", name_of(kind->layer));
    table += fmt::format("| {}| `{}` | {} |\n", layer, kind->id, kind->title);
    last = kind->layer;
  }
  return table;
}

}  // namespace rdmadoctor
