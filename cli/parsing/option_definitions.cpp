#include "cli/parsing/definitions.hpp"
#include "cli/parsing/values.hpp"
#include "report/rules/catalogue.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t longest_device_name = 63;
constexpr std::size_t longest_netdev_name = 15;

std::vector<OptionDefinition> general_options() {
  using enum Command;
  const std::vector examining{check,    devices,  container, link, gids, rxe,
                              addrinfo, loopback, serve,     peer, mesh};
  return {
      {"--format",
       join(names_of<Format>(), "|"),
       "the form of the report",
       {},
       [](Invocation& it, Text text) { it.format = parse_enum<Format>(text); }},
      {"--json",
       "",
       "short for --format json",
       {},
       [](Invocation& it, Text) { it.format = Format::json; }},
      {"--output",
       "FILE",
       "write the report there, whole or not at all",
       {},
       [](Invocation& it, Text text) { it.output = text == "-" ? "" : text; }},
      {"--device", "NAME[/PORT]",
       "only this device, which must then work; repeats, and takes globs", examining,
       [](Invocation& it, Text text) { it.options.devices.push_back(parse_device_pattern(text)); }},
      {"--strict",
       "",
       "exit 1 on a warning too",
       {},
       [](Invocation& it, Text) { it.options.strict = true; }},
      {"--ignore",
       "ID",
       "let this finding pass; repeats",
       {},
       [](Invocation& it, Text text) {
         for (const auto& id : split(text, ",")) {
           it.options.ignore.push_back(parse_choice(id, finding_ids()));
         }
       }},
      {"--timeout",
       "SECONDS",
       "bound the whole run, which still ends in a report",
       {},
       [](Invocation& it, Text text) { it.options.timeout_s = parse_positive(text, a_day); }},
      {"--verbose",
       "",
       "also show passing checks, and the details of notes",
       {},
       [](Invocation& it, Text) { it.verbose = true; }},
      {"--color",
       join(names_of<Color>(), "|"),
       "by default, only on a terminal",
       {},
       [](Invocation& it, Text text) { it.color = parse_enum<Color>(text); }},
  };
}

Setter path_into(std::string Invocation::* member) {
  return [=](Invocation& it, Text text) {
    if (text.empty()) {
      throw BadValue("it needs a name, and was given an empty one");
    }
    it.*member = text;
  };
}

std::vector<OptionDefinition> source_options() {
  using enum Command;
  const std::vector saved{check, devices,  container, link, gids,
                          rxe,   addrinfo, loopback,  peer, mesh};
  std::vector redacted = saved;
  redacted.push_back(diff);
  return {
      {"--pid",
       "PID",
       "look as that process does, be it in a container, pod or service",
       {check, devices, container, link, gids, rxe},
       [](Invocation& it, Text text) {
         it.pid = static_cast<int>(parse_count(text, 1, 1U << 22U));
       }},
      {"--root",
       "DIR",
       "read a copied sysfs tree, an unpacked sosreport or an image",
       {check, devices, link, gids},
       path_into(&Invocation::root)},
      {"--from", "FILE", "judge a saved JSON report again; - is standard input", saved,
       path_into(&Invocation::from)},
      {"--redact", "", "replace host names, addresses and GUIDs, for a public bug report", redacted,
       [](Invocation& it, Text) { it.redact = true; }},
  };
}

std::vector<OptionDefinition> expectation_options() {
  using enum Command;
  const std::vector measuring{check, loopback, peer, mesh};
  return {
      {"--no-traffic",
       "",
       "skip the transfer on each port",
       {check},
       [](Invocation& it, Text) { it.options.no_traffic = true; }},
      {"--watch",
       "SECONDS",
       "judge flaps and rising error counters over this time",
       {link},
       [](Invocation& it, Text text) { it.options.watch_s = parse_positive(text, a_day); }},
      {"--expect-ports",
       "N",
       "fail with fewer usable ports",
       {check, link},
       [](Invocation& it, Text text) {
         it.options.expect_ports = static_cast<unsigned>(parse_count(text, 1, 65536));
       }},
      {"--expect-rate",
       "GBIT",
       "fail if a usable port is slower; with --expect-ports, if too few are as fast",
       {check, link},
       [](Invocation& it, Text text) { it.options.expect_rate_gbit = parse_positive(text, 1e6); }},
      {"--min-bandwidth", "GBIT", "fail below this bandwidth, in Gb/s", measuring,
       [](Invocation& it, Text text) {
         it.options.min_bandwidth_gbit = parse_positive(text, 1e6);
       }},
      {"--max-latency", "MICROSECONDS", "fail above this median latency", measuring,
       [](Invocation& it, Text text) { it.options.max_latency_us = parse_positive(text, 1e9); }},
  };
}

std::vector<OptionDefinition> softroce_options() {
  using enum Command;
  return {
      {"--netdev",
       "IF",
       "the interface; by default, that of the default route",
       {rxe_setup},
       [](Invocation& it, Text text) {
         it.options.netdev = parse_link_name(text, longest_netdev_name);
       }},
      {"--name",
       "NAME",
       "of the new device; by default, the first free rxeN",
       {rxe_setup},
       [](Invocation& it, Text text) {
         it.options.name = parse_link_name(text, longest_device_name);
       }},
      {"--dry-run",
       "",
       "say what would be done, and change nothing",
       {rxe_setup, rxe_remove},
       [](Invocation& it, Text) { it.options.dry_run = true; }},
  };
}

std::vector<OptionDefinition> server_options() {
  using enum Command;
  return {
      {"--port",
       "N",
       "the TCP port to listen on: 18600 by default, and any free one for 0",
       {serve},
       [](Invocation& it, Text text) {
         it.port = static_cast<std::uint16_t>(parse_count(text, 0, 65535));
       }},
      {"--bind",
       "ADDRESS",
       "listen there only",
       {serve},
       [](Invocation& it, Text text) { it.bind = endpoint_from(text); }},
      {"--once",
       "",
       "exit after one client",
       {serve},
       [](Invocation& it, Text) { it.once = true; }},
      {"--idle-timeout",
       "SECONDS",
       "exit after this long without a client",
       {serve},
       [](Invocation& it, Text text) { it.idle_timeout_s = parse_positive(text, 365 * a_day); }},
      {"--token-file",
       "FILE",
       "the shared secret; by default, RDMADOCTOR_TOKEN",
       {serve, peer, mesh},
       path_into(&Invocation::token_file)},
  };
}

}  // namespace

const std::vector<OptionDefinition>& option_definitions() {
  static const auto definitions = [] {
    auto all = general_options();
    append(all, source_options());
    append(all, expectation_options());
    append(all, traffic_options());
    append(all, softroce_options());
    append(all, server_options());
    append(all, mesh_options());
    all.push_back({"--file",
                   "FILE",
                   "the log to read; by default, standard input",
                   {Command::explain},
                   [](Invocation& it, Text text) { it.log_file = text; }});
    all.push_back(
        {"--list", "", "list every finding", {Command::explain}, [](Invocation& it, Text) {
           it.list_findings = true;
         }});
    return all;
  }();
  return definitions;
}

}  // namespace rdmadoctor
