#include "report/commands/machine.hpp"
#include "report/formats/port_rows.hpp"

namespace rdmadoctor {
namespace {

Relevance relevance_to_gids(const Fault& fault) {
  return relevant_if(
      fault.is_in({Layer::kernel, Layer::addressing}) ||
      fault.is_any_of({&kinds::link_down, &kinds::link_no_sm, &kinds::env_gid_index}));
}

void judge_gids(const Facts& facts, ReportBuilder& builder) {
  const Assessment host = assess_machine(facts, builder.options());
  const auto ports =
      host.ports_where([](auto& it) { return it.active() && best_gid(it) != nullptr; });
  const auto working = ports.size() == 1
                           ? ports[0]->subject + " has a GID that works from here"
                           : counted(ports.size(), "port") + " have a GID that works from here";
  report_machine(host, facts,
                 {{Layer::kernel, Layer::addressing, Layer::environment}, relevance_to_gids},
                 {!ports.empty(), ports.size() == 1 ? "Use " + ports_text(ports) : working,
                  "No GID works from here", working},
                 builder);
}

void write_gids(Page& page, const Report& report) {
  for (const PortRow& row : ports_best_first(report)) {
    const auto gids = row.port->gids.value_or(std::vector<GidEntry>());
    if (gids.empty()) {
      page.put("  ").wrap(
          row.subject() + (row.port->gids ? " has no GID" : ": the GID table could not be read"),
          4);
      continue;
    }
    std::vector<Strings> table{{row.subject(), "ADDRESS", "TYPE", "NETDEV", "CHOSEN BY"}};
    for (const auto& gid : gids) {
      table.push_back(
          {fmt::format("{} {}", gid.index == row.port->gid_index ? "*" : " ", gid.index),
           gid.address.text(), std::string(gid_type_text(gid.type)),
           gid.local == false ? "not here" : or_dash(gid.netdev), join(gid.picked_by, " ")});
    }
    page.table(table);
  }
  page.blank();
}

}  // namespace

const CommandReport gids_report{
    .name = "gids", .judge = judge_gids, .write_text = write_gids, .can_judge = has_tried_verbs};

}  // namespace rdmadoctor
