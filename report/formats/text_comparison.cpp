#include "report/engine/words.hpp"
#include "report/formats/text.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t widest_cell = 24;

std::string what_differs(const Difference& difference) {
  return difference.subjects.empty()
             ? difference.what
             : fmt::format("{} {}", listing(difference.subjects, 2), difference.what);
}

void write_differences(Page& page, const Comparison& comparison, bool that_matter) {
  std::vector<Strings> rows{{that_matter ? "DIFFERS" : "ALSO DIFFERS", "A", "B"}};
  std::vector<const Difference*> too_wide;
  for (const auto& difference : comparison.differences) {
    if (difference.matters != that_matter) {
      continue;
    }
    if (std::max(difference.a.size(), difference.b.size()) > widest_cell) {
      too_wide.push_back(&difference);
    } else {
      rows.push_back({what_differs(difference), difference.a, difference.b});
    }
  }
  page.table(rows);
  for (const Difference* difference : too_wide) {
    page.put("  ").wrap(what_differs(*difference), 4);
    page.put("    A: ").wrap(difference->a, 7);
    page.put("    B: ").wrap(difference->b, 7);
  }
  page.blank();
}

}  // namespace

void write_comparison(Page& page, const Report& report) {
  const Comparison& comparison = report.comparison.value();
  for (const auto& side : comparison.compared) {
    page.put(&side == comparison.compared.data() ? "A: " : "B: ", Ink::bold);
    page.wrap(fmt::format("{}{}: {}", side.file, side.host.empty() ? "" : " (" + side.host + ")",
                          side.verdict),
              3);
  }
  write_differences(page, comparison, true);
  write_differences(page, comparison, false);
}

}  // namespace rdmadoctor
