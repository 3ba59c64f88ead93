#include "report/engine/words.hpp"
#include "report/formats/text_matches.hpp"
#include "report/formats/text_parts.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t name_column = 8;
constexpr std::size_t summary_column = 21;

std::string place_text(const HostInfo& place) {
  std::string text;
  if (place.runtime == Runtime::kubernetes) {
    text = "Kubernetes pod";
  } else if (place.runtime > Runtime::container) {
    text = fmt::format("{} container", name_of(place.runtime));
  } else if (place.in_container()) {
    text = "container";
  } else {
    text = place.systemd_unit.empty() ? "host" : place.systemd_unit + " on";
  }
  return fmt::format("{}{} {}, Linux {}", place.slurm_job ? "Slurm job, " : "", text,
                     place.hostname, place.kernel_release);
}

std::string vantage_text(const FactSource& vantage, const HostInfo& place) {
  if (vantage.view == View::process) {
    return fmt::format("process {} ({}) in {}", vantage.pid, vantage.program, place_text(place));
  }
  return fmt::format("the copy in {}{}{}", vantage.root,
                     place.hostname.empty() ? "" : ", of " + place.hostname,
                     place.kernel_release.empty() ? "" : ", Linux " + place.kernel_release);
}

void write_heading(Page& page, const Machine& machine) {
  if (!machine.surveyed) {
    return;
  }
  auto heading =
      machine.vantage ? vantage_text(*machine.vantage, machine.place) : place_text(machine.place);
  if (machine.user_space && machine.user_space->verbs.release) {
    heading += fmt::format(", rdma-core {}", *machine.user_space->verbs.release);
  }
  page.wrap(heading, 0, Ink::bold);
  page.blank();
}

void write_line(Page& page, std::string_view label, Ink ink, std::string_view name,
                std::string_view summary) {
  page.put("  ").put(label, ink).pad_to(name_column).put(name).put(" ").pad_to(summary_column);
  page.wrap(summary, summary_column, ink == Ink::faint ? ink : Ink::plain);
}

void write_fix(Page& page, const Fix& fix, std::string_view label, std::size_t indent) {
  page.pad_to(indent).put(label, Ink::bold).put(" ");
  page.wrap(fix.text, indent + 2);
  for (const auto& line : fix.config) {
    page.pad_to(indent + 4).put(line, Ink::cyan).end_line();
  }
  for (const auto& command : fix.commands) {
    page.pad_to(indent + 2).command(command, indent + 4);
  }
}

std::string whereabouts(const Fix& fix) {
  return fix.needs_root ? fix.where + ", as root" : fix.where;
}

void write_finding(Page& page, const Finding& finding) {
  const auto layer =
      finding.id.starts_with("peer.") ? "control" : name_of(catalogue_entry(finding.id).layer);
  const bool minor = finding.ignored || finding.severity == Severity::info;
  const auto summary = fmt::format("{}{}{}", finding.side == Side::peer ? "on the peer: " : "",
                                   finding.summary, finding.ignored ? " (ignored)" : "");
  if (minor) {
    write_line(page, "note", Ink::plain, layer, summary);
  } else if (finding.severity == Severity::fail) {
    write_line(page, "FAIL", Ink::red, layer, summary);
  } else {
    write_line(page, "warn", Ink::yellow, layer, summary);
  }
  if (minor && !page.verbose()) {
    return;
  }
  for (const auto& line : finding.evidence) {
    page.pad_to(name_column).put("- ").wrap(line, name_column + 2);
  }
  for (const auto& fix : finding.fixes) {
    const bool elsewhere = finding.side == Side::peer && fix.where != "peer";
    write_fix(page, fix, fmt::format("fix ({}{}):", elsewhere ? "peer, " : "", whereabouts(fix)),
              name_column);
  }
}

bool lists_passing_checks(const Report& report) {
  const Command command = report.options.command;
  return command == Command::check || command == Command::container ||
         (command == Command::rxe_setup && !report.tests.empty());
}

void write_skips(Page& page, const std::vector<Check>& checks) {
  std::vector<std::pair<std::string, Strings>> groups;
  for (const auto& check : checks) {
    if (check.status == CheckStatus::skip) {
      auto* group = find_where(groups, [&](const auto& it) { return it.first == check.reason; });
      (group != nullptr ? *group : groups.emplace_back(check.reason, Strings()))
          .second.push_back(check.id);
    }
  }
  for (const auto& [reason, names] : groups) {
    write_line(page, "skip", Ink::faint, names.size() == 1 ? names[0] : "the rest",
               names.size() == 1 ? reason : fmt::format("{}: {}", reason, join(names, ", ")));
  }
}

void write_checks(Page& page, const Report& report) {
  const bool all = lists_passing_checks(report) || page.verbose();
  for (const std::string_view layer : enum_names(Layer{})) {
    const Check* check = find_where(report.checks, [&](const Check& it) { return it.id == layer; });
    // The note on the memlock limit says all that the check would.
    const bool noted = layer == name_of(Layer::limits) &&
                       std::ranges::count(report.findings, "memlock.low", &Finding::id) > 0;
    if (check != nullptr && all && check->status == CheckStatus::ok && !noted) {
      write_line(page, "ok", Ink::green, layer, check->summary);
    }
    for (const auto& finding : report.findings) {
      if (name_of(catalogue_entry(finding.id).layer) == layer) {
        write_finding(page, finding);
      }
    }
  }
  if (all || report.options.command == Command::peer) {
    write_skips(page, report.checks);
  }
}

void write_own_part(Page& page, const Report& report, const Facts& facts) {
  switch (report.options.command) {
    case Command::devices:
      return write_devices(page, report);
    case Command::container:
      return write_container(page, facts.machine);
    case Command::link:
      return write_links(page, report);
    case Command::gids:
      return write_gids(page, report);
    case Command::rxe:
      return write_softroce(page, report);
    default:
      break;
  }
  if (facts.peer && report.checks.at(0).status == CheckStatus::ok) {
    write_line(page, "ok", Ink::green, "control", report.checks[0].summary);
  }
  if (facts.lookup) {
    write_lookup(page, *facts.lookup);
  }
  if (facts.rxe) {
    write_rxe_change(page, report, *facts.rxe);
  }
  write_tests(page, report);
}

void write_ending(Page& page, const Report& report) {
  if (report.options.command == Command::container && !report.recipes.empty()) {
    page.blank();
    page.wrap("The least that a container or service needs:", 0);
  } else {
    page.blank();
  }
  for (const auto& recipe : report.recipes) {
    write_fix(page, recipe, whereabouts(recipe) + ":", 2);
  }
  page.blank();
  if (!report.verdict.empty()) {
    page.wrap(report.verdict, 0, report.status() == Status::fail ? Ink::red : Ink::bold);
  }
  for (const auto& note : report.notes) {
    page.wrap(note, 0);
  }
  if (const Finding* lead = report.lead()) {
    page.put("More: ").command("rdmadoctor explain " + lead->id, 2);
  }
}

}  // namespace

std::string render_text(const Report& report, TextStyle style) {
  Page page(style);
  write_explanations(page, report);
  if (report.matches) {
    write_matches(page, *report.matches);
  }
  if (report.comparison) {
    write_comparison(page, *report.comparison);
  } else if (report.mesh) {
    write_mesh(page, report, *report.mesh);
  } else if (report.facts && !report.already_shown) {
    write_heading(page, report.facts->machine);
    write_own_part(page, report, *report.facts);
  } else {
    return page.take();
  }
  write_checks(page, report);
  write_ending(page, report);
  return page.take();
}

}  // namespace rdmadoctor
