#include "probes/base/json.hpp"

#include "report/engine/report.hpp"
#include "report/formats/formats.hpp"

namespace rdmadoctor {
namespace {

const JsonWriter in_full(JsonWriter::Style::full);

Json explanations_of(const Report& report) {
  Json list = Json::array();
  for (const auto& entry : report.explanations) {
    list.push_back({{"id", entry.id},
                    {"layer", name_of(entry.layer)},
                    {"title", entry.title},
                    {"cause", entry.cause},
                    {"remedy", entry.remedy}});
  }
  return list;
}

void add_command_results(const Facts& facts, Json& document) {
  if (facts.lookup) {
    Json& entries = document["entries"] = Json::array();
    for (const auto& entry : facts.lookup->entries) {
      entries.push_back(in_full.write(entry));
      entries.back().erase("failure");
      entries.back()["error"] = entry.failure ? Json(describe(*entry.failure)) : Json();
    }
  }
  if (facts.rxe) {
    Json steps = Json::array();
    for (const auto& step : facts.rxe->steps) {
      steps.push_back({{"action", name_of(step.action)}, {"done", step.tried && !step.failure}});
    }
    document["change"] = {
        {"name", facts.rxe->name}, {"netdev", facts.rxe->netdev}, {"steps", steps}};
  }
}

}  // namespace

std::string render_json(const Report& report) {
  Json document = Json::object();
  document.get_ref<Json::object_t&>().reserve(24);  // growing would copy what is already there
  document["schema_version"] = schema_version;
  document["tool_version"] = tool_version();
  document["command"] = name_of(report.options.command);
  document["status"] = name_of(report.status());
  if (report.error) {
    document["error"] = in_full.write(*report.error);
  }
  document["verdict"] = report.verdict;
  document["checks"] = to_sparse_json(report.checks);
  document["findings"] = in_full.write(report.findings);
  document["notes"] = report.notes;
  document["recipes"] = in_full.write(report.recipes);
  document["tests"] = to_sparse_json(report.tests);
  document["devices"] = in_full.write(report.devices);
  if (report.options.command == Command::explain) {
    document["explanations"] = explanations_of(report);
    document["matches"] = in_full.write(report.matches.value_or(std::vector<Match>()));
  }
  if (report.comparison) {
    document["compared"] = in_full.write(report.comparison->compared);
    document["differences"] = in_full.write(report.comparison->differences);
  }
  if (report.mesh) {
    document["mesh"] = in_full.write(*report.mesh);
  }
  if (report.facts) {
    add_command_results(*report.facts, document);
  }
  document["options"] = to_sparse_json(report.options);
  document["facts"] = report.facts ? to_sparse_json(*report.facts) : Json::object();
  return dump(document, 2) + "\n";
}

}  // namespace rdmadoctor
