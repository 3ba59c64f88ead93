#include "probes/base/json.hpp"
#include "report/commands/commands.hpp"
#include "report/commands/diff.hpp"
#include "report/formats/formats.hpp"
#include "report/saved/redact.hpp"
#include "report/saved/saved.hpp"

using namespace rdmadoctor;

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

// Changing bytes seldom leaves JSON whole, so most runs drop or change one of its values instead.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  Json document = Json::parse(data, data + size, nullptr, false);
  if (seed % 4 == 0 || !document.is_object()) {
    return LLVMFuzzerMutate(data, size, most);
  }
  const auto pick = [&](std::size_t count) {
    seed = seed * 1664525 + 1013904223;
    return (seed >> 8U) % count;
  };
  Json* value = &document;
  while (value->is_structured() && !value->empty() && (value == &document || pick(12) != 0)) {
    value = &*std::next(value->begin(), static_cast<std::ptrdiff_t>(pick(value->size())));
  }
  const Json same_kind = value->is_number()
                             ? Json(std::array{0, 1, -1, 255, 0x7fffffff}.at(pick(5)))
                         : value->is_boolean() ? Json(!value->get<bool>())
                         : value->is_string()  ? Json("")
                                               : Json(value->type());
  *value = pick(3) == 0 ? Json() : same_kind;
  return dump(document).copy(reinterpret_cast<char*>(data), most);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto saved = read_saved_report({reinterpret_cast<const char*>(data), size});
  if (!saved) {
    return 0;
  }
  // Any other exception is a bug in a rule, and ends the run.
  std::optional<Report> report;
  try {
    report = judge(saved->facts, saved->options);
  } catch (const ContradictoryFacts&) {
    return 0;
  }
  render(*report, static_cast<Format>(size % enum_names(Format{}).size()), {.verbose = true});
  if (size % 3 == 0 && report->facts && !report->mesh) {
    render_text(compare({"a", *report}, {"b", *report}, {.command = "diff"}), {});
    Aliases aliases;
    redact(saved->facts, saved->options, aliases);
  }
  return 0;
}
