#include <fstream>
#include <set>

#include "report/commands/commands.hpp"
#include "report/formats/formats.hpp"
#include "tests/unit/scenarios.hpp"

using namespace rdmadoctor;

namespace {

Report report_about_a_port_named(const std::string& name) {
  Machine machine = healthy_machine();
  machine.devices[0].name = machine.place.hostname = name;
  machine.devices[0].ports[0].state = PortState::down;
  return judge({.machine = machine}, {});
}

Report error_report(ErrorCode code, std::string message) {
  return {.command = &check_report, .error = Error{code, std::move(message)}};
}

Report measured_report() {
  Facts facts{.machine = healthy_machine()};
  facts.tests = {passed_test(TestKind::latency), passed_test(TestKind::bandwidth)};
  return judge(facts, {.command = "loopback"});
}

std::map<std::string, Report> sample_reports() {
  std::map<std::string, Report> samples{
      {"healthy", judge({.machine = healthy_machine()}, {.no_traffic = true})},
      {"measured", measured_report()},
      {"error", error_report(ErrorCode::usage, "'<\xff\n' is not a command")},
      {"hostile", report_about_a_port_named("a\"} 1\n<b>&]]>\\\x1b\xff\xef\xbf\xbf\xc3\xa9")},
  };
  for (const auto& scenario : all_scenarios()) {
    samples.emplace(scenario.name, scenario.report());
  }
  Dice dice;
  for (int round = 0; round < 20; ++round) {
    samples.emplace(fmt::format("random{}", round), report_about_a_port_named(dice.bytes(12)));
  }
  return samples;
}

// tests/shipping gives these to each format's own tools.
void save_sample(const char* folder, const std::string& name, const Report& report) {
  for (const Format format : {Format::json, Format::junit, Format::prometheus}) {
    std::ofstream file(fmt::format("{}/{}.{}", folder, name, name_of(format)));
    REQUIRE((file << render(report, format, {})).flush().good());
  }
}

Strings lines_with(const std::string& text, std::string_view part) {
  Strings lines = split(text, "\n");
  std::erase_if(lines, [&](auto& it) { return it.starts_with('#') || !mentions(it, part); });
  return lines;
}

std::string only_value_of(const Report& report, std::string_view part) {
  const auto lines = lines_with(render_prometheus(report), part);
  REQUIRE(lines.size() == 1);
  return lines[0].substr(lines[0].rfind(' ') + 1);
}

}  // namespace

TEST_CASE("sample reports repeat no series and fail in JUnit as they exit") {
  for (const auto& [name, report] : sample_reports()) {
    std::set<std::string> series;
    for (const auto& line : lines_with(render_prometheus(report), "")) {
      CHECK_MESSAGE(series.insert(line.substr(0, line.rfind(' '))).second, line);
    }
    const bool passes = mentions(render_junit(report), R"(failures="0" errors="0")");
    CHECK(passes == (report.exit_status() == 0));
    if (const char* folder = std::getenv("RDMADOCTOR_SAMPLES")) {
      save_sample(folder, name, report);
    }
  }
}

TEST_CASE("metrics are in base units and keep the worst of repeated tests") {
  Report report = measured_report();
  CHECK(only_value_of(report, "test_bandwidth") == "1000000000");
  CHECK(only_value_of(report, "p50") == "2e-06");
  append(report.tests, measured_report().tests);
  report.tests[0].latency_us->p50 = 5;
  report.tests[1].gbit_per_s = 4;
  CHECK(only_value_of(report, "test_bandwidth") == "500000000");
  CHECK(only_value_of(report, "p50") == "5e-06");
}

TEST_CASE("a finding has one series for each host") {
  Report report = report_about_a_port_named("mlx5_0");
  report.findings.resize(3, Finding(report.findings.at(0)));
  report.findings[2].host = "node2";
  CHECK(lines_with(render_prometheus(report), "link.down").size() == 2);
}

TEST_CASE("an error report claims nothing about ports") {
  const Report report = error_report(ErrorCode::timeout, "too slow");
  CHECK(only_value_of(report, "exit_status") == "3");
  CHECK(only_value_of(report, R"(code="timeout")") == "1");
  CHECK(lines_with(render_prometheus(report), "port").empty());
}

TEST_CASE("a warning fails its JUnit case only when strict") {
  Machine machine = healthy_machine();
  add_roce_device(machine, 1);
  machine.devices[1].ports[0].state = PortState::down;
  const auto failures = [&](bool strict) {
    const Report report = judge({.machine = machine}, {.strict = strict, .no_traffic = true});
    return lines_with(render_junit(report), "<failure").size();
  };
  CHECK(failures(false) == 0);
  CHECK(failures(true) == 2);
}

TEST_CASE("only a command that tries the ports says how many are usable") {
  const auto says = [](const Report& report) {
    return mentions(render_prometheus(report), "usable_ports");
  };
  CHECK(says(judge({.machine = healthy_machine()}, {})));
  Machine untried = healthy_machine();
  untried.user_space.reset();
  untried.devices[0].verbs.reset();
  CHECK(!says(judge({.machine = untried}, {.command = "link"})));
  CHECK(!says(mesh_scenarios().at(0).report()));
}
