#include "report/commands/diff.hpp"

#include "report/engine/severity.hpp"
#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"
#include "report/saved/properties.hpp"

namespace rdmadoctor {
namespace {

// Two runs on one machine differ by less.
constexpr double telling_ratio = 1.25;

using Differences = std::vector<Difference>;

const Machine& machine_of(const Report& report) {
  return report.facts.value().machine;
}

bool properties_differ(const Property& a, const Property& b) {
  if (a.figure && b.figure) {
    return std::max(*a.figure, *b.figure) > telling_ratio * std::min(*a.figure, *b.figure);
  }
  return a.value != b.value;
}

// The same difference on several ports is one difference.
void add_difference(Differences& differences, const Property& a, const std::string& b) {
  Difference* same = find_where(differences, [&](const Difference& it) {
    return it.what == a.what && it.a == a.value && it.b == b;
  });
  Difference& difference =
      same != nullptr ? *same
                      : differences.emplace_back(Difference{a.what, {}, a.value, b, a.matters});
  if (!a.subject.empty()) {
    add_once(difference.subjects, a.subject);
  }
}

void compare_properties(const Report& a, const Report& b, Differences& differences) {
  std::map<std::pair<std::string, std::string>, Property> of_b;
  for (const auto& property : properties_of(b)) {
    of_b.emplace(std::pair(property.subject, property.what), property);
  }
  for (const auto& property : properties_of(a)) {
    if (const auto other = of_b.extract({property.subject, property.what});
        other && properties_differ(property, other.mapped())) {
      add_difference(differences, property, other.mapped().value);
    }
  }
}

bool lists_devices(const Machine& machine) {
  return machine.surveyed && !copy_lacks_device_list(machine);
}

void compare_device_lists(const Machine& a, const Machine& b, Differences& differences) {
  if (!lists_devices(a) || !lists_devices(b)) {
    return;
  }
  for (const auto& [here, there] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& device : here->devices) {
      if (std::ranges::count(there->devices, device.name, &Device::name) == 0) {
        add_difference(differences, {device.name, "device", here == &a ? "present" : "absent"},
                       here == &a ? "absent" : "present");
      }
    }
  }
}

void compare_environments(const Machine& a, const Machine& b, Differences& differences) {
  if (a.view() == View::copy || b.view() == View::copy || !a.surveyed || !b.surveyed) {
    return;
  }
  auto variables = a.process.environment;
  variables.insert(b.process.environment.begin(), b.process.environment.end());
  for (const auto& [name, value] : variables) {
    const auto setting = [&](const Machine& machine) {
      const auto set = machine.process.variable(name);
      return set ? shell_quote(*set) : "not set";
    };
    if (setting(a) != setting(b)) {
      differences.push_back({name, {}, setting(a), setting(b), name != "LD_LIBRARY_PATH"});
    }
  }
}

// A finding is one side's own unless the other has it, as gravely, on the same subjects.
void add_own_findings(const NamedReport& side, const char* label, const Report& other,
                      Report& report) {
  for (Finding finding : side.report.findings) {
    const bool shared = std::ranges::any_of(other.findings, [&](const Finding& it) {
      return it.id == finding.id && it.severity >= finding.severity &&
             std::ranges::all_of(finding.subjects,
                                 [&](auto& name) { return contains(it.subjects, name); });
    });
    if (!shared && finding.severity != Severity::info) {
      finding.summary = fmt::format("only in {}: {}", label, finding.summary);
      finding.ignored |= contains(report.options.ignore, finding.id);
      report.findings.push_back(std::move(finding));
    }
  }
}

ComparedReport describe_side(const NamedReport& side) {
  const Report& report = side.report;
  return {side.file, machine_of(report).place.hostname,
          std::string(name_of(report.options.command)), std::string(name_of(report.status())),
          report.error ? report.error->message : report.verdict};
}

std::string comparison_verdict(const Report& report, const Differences& differences) {
  const auto telling =
      static_cast<std::size_t>(std::ranges::count_if(differences, &Difference::matters));
  if (report.lead() != nullptr) {
    return "One has a fault that the other lacks.";
  }
  return telling == 0 ? "Nothing that matters to RDMA differs."
                      : fmt::format("Neither has a fault that the other lacks; {} may matter.",
                                    counted(telling, "difference"));
}

}  // namespace

Report compare(const NamedReport& a, const NamedReport& b, const Options& options) {
  Report report{.options = options};
  Differences differences;
  compare_device_lists(machine_of(a.report), machine_of(b.report), differences);
  compare_properties(a.report, b.report, differences);
  compare_environments(machine_of(a.report), machine_of(b.report), differences);
  std::ranges::stable_partition(differences, &Difference::matters);
  add_own_findings(a, "A", b.report, report);
  add_own_findings(b, "B", a.report, report);
  sort_findings(report.findings);
  const auto status = enum_named<CheckStatus>(name_of(report.status())).value();
  report.checks = {{"diff", status, counted(differences.size(), "difference")}};
  report.verdict = comparison_verdict(report, differences);
  if (a.report.options.command != b.report.options.command) {
    report.notes.emplace_back(
        "The two answer different commands, so one may not have looked where the other found a "
        "fault.");
  }
  report.comparison = {{describe_side(a), describe_side(b)}, std::move(differences)};
  return report;
}

}  // namespace rdmadoctor
