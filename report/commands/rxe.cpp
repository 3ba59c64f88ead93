#include "report/commands/machine.hpp"
#include "report/formats/port_rows.hpp"
#include "report/rules/softroce/softroce.hpp"

namespace rdmadoctor {
namespace {

void judge_rxe(const Facts& facts, ReportBuilder& builder) {
  using enum Layer;
  const Assessment host = assess_machine(facts, builder.options(), {.softroce_only = true});
  const Question question({kernel, nodes, userspace, link, addressing, softroce},
                          relevance_to_softroce);
  if (!host.devices.empty()) {
    const auto usable = host.usable_ports();
    const auto yes = "SoftRoCE looks usable, on " + ports_text(usable);
    return report_machine(
        host, facts, question,
        {!usable.empty(), yes, "SoftRoCE is not usable here", "SoftRoCE is set up"}, builder);
  }
  const bool possible =
      host.check_of(softroce).value_or(Check::skipped("", "")).status == CheckStatus::ok;
  report_machine(host, facts, question,
                 {possible, "SoftRoCE is not set up, and can be", "SoftRoCE cannot be set up here"},
                 builder);
  if (!builder.report.answer_is_no) {
    builder.report.recipes = {as_root("set it up", {"rdmadoctor rxe setup"})};
  }
}

void write_softroce(Page& page, const Report& report) {
  std::vector<Strings> table{{"LINK", "NETDEV", "STATE", "MTU", "GID", "USABLE"}};
  for (const PortRow& row : ports_best_first(report)) {
    table.push_back({row.device->name, or_dash(row.port->netdev),
                     std::string(name_of(row.port->state)), or_dash(row.port->mtu),
                     or_dash(row.port->gid_index), usable_text(*row.port)});
  }
  page.table(table);
}

}  // namespace

const CommandReport rxe_report("rxe", judge_rxe, write_softroce, nullptr, has_tried_verbs);

}  // namespace rdmadoctor
