#include "cli/definitions.hpp"

#include "cli/values.hpp"
#include "report/explain/catalogue.hpp"

namespace rdmadoctor {
namespace {

using Text = const std::string&;
using enum Command;

constexpr double a_day = 86400;
constexpr std::size_t longest_device_name = 63;
constexpr std::size_t longest_netdev_name = 15;

template <class T>
Setter count_into(std::optional<T> TrafficOptions::* member, std::uint64_t least,
                  std::uint64_t most) {
  return [=](Invocation& it, Text text) {
    it.options.traffic.*member = static_cast<T>(parse_count(text, least, most));
  };
}

template <NamedEnum Enum>
OptionDefinition choice(const char* name, const char* help, std::vector<Command> commands,
                        std::optional<Enum> TrafficOptions::* member) {
  return {name, join(names_of<Enum>(), "|"), help, std::move(commands),
          [=](Invocation& it, Text text) { it.options.traffic.*member = parse_enum<Enum>(text); }};
}

std::vector<OptionDefinition> general_options() {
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

std::vector<OptionDefinition> traffic_options() {
  const std::vector measuring{loopback, peer};
  const std::vector sending{check, loopback, peer, mesh};
  const std::vector timing{loopback, peer, mesh};
  return {
      {"--only", "latency|bandwidth", "measure only this", measuring,
       [](Invocation& it, Text text) {
         it.options.traffic.only =
             enum_named<TestKind>(parse_choice(text, {"latency", "bandwidth"}));
       }},
      choice("--op", "only this operation", measuring, &TrafficOptions::op),
      choice("--connect", "how to connect", measuring, &TrafficOptions::connect),
      choice("--transport", "reliable connection, or unreliable datagrams", measuring,
             &TrafficOptions::transport),
      {"--size", "BYTES", "message size; by default 2 for latency and 64K for bandwidth", timing,
       [](Invocation& it, Text text) {
         it.options.traffic.size = static_cast<std::uint32_t>(parse_size(text, 1, 1U << 30U));
       }},
      {"--sweep", "", "every power of two up to 1M or --size, with charts", measuring,
       [](Invocation& it, Text) { it.options.traffic.sweep = true; }},
      {"--duration", "SECONDS", "of each measurement", timing,
       [](Invocation& it, Text text) {
         it.options.traffic.duration_s = parse_positive(text, a_day);
       }},
      {"--iterations", "N", "messages in each measurement", measuring,
       count_into(&TrafficOptions::iterations, 1, 1'000'000'000'000)},
      {"--depth", "N", "messages in flight on each queue pair; by default, what the path can take",
       measuring, count_into(&TrafficOptions::depth, 1, 4096)},
      {"--qps", "N", "queue pairs for bandwidth", measuring,
       count_into(&TrafficOptions::qps, 1, 64)},
      {"--bidirectional", "", "measure bandwidth both ways at once", measuring,
       [](Invocation& it, Text) { it.options.traffic.bidirectional = true; }},
      {"--mtu", "BYTES", "path MTU, from 256 to 4096", measuring,
       [](Invocation& it, Text text) {
         it.options.traffic.mtu = parse_integer<std::uint32_t>(
             parse_choice(text, {"256", "512", "1024", "2048", "4096"}));
       }},
      {"--inline", "BYTES", "send inline only up to this size", measuring,
       count_into(&TrafficOptions::inline_size, 0, 4096)},
      {"--gid-index", "N", "use this GID instead of the best", sending,
       count_into(&TrafficOptions::gid_index, 0, 255)},
      {"--sl", "N", "service level", timing, count_into(&TrafficOptions::sl, 0, 15)},
      {"--tclass", "N", "traffic class: DSCP times 4, plus ECN", timing,
       count_into(&TrafficOptions::tclass, 0, 255)},
  };
}

std::vector<OptionDefinition> softroce_options() {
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

Endpoint endpoint_from(Text text) {
  const auto endpoint = parse_endpoint(text);
  if (!endpoint) {
    throw BadValue(fmt::format("'{}': {}", text, endpoint.error()));
  }
  return *endpoint;
}

void set_endpoint(Invocation& invocation, Text text) {
  invocation.options.endpoint = endpoint_from(text);
}

std::vector<OptionDefinition> server_options() {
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

void refuse_if(bool contradictory, const char* why) {
  if (contradictory) {
    throw BadValue(why);
  }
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
                   {explain},
                   [](Invocation& it, Text text) { it.log_file = text; }});
    all.push_back({"--list", "", "list every finding", {explain}, [](Invocation& it, Text) {
                     it.list_findings = true;
                   }});
    return all;
  }();
  return definitions;
}

const std::vector<CommandDefinition>& command_definitions() {
  static const std::vector<CommandDefinition> definitions{
      {check,
       "Can a program started here use RDMA? (the default)",
       {"", "--device mlx5_0 --strict --json", "--pid 4242", "--from report.json"}},
      {devices, "What is there, and is it usable from here?", {""}},
      {container, "Is RDMA exposed here, and what is the least setting that would do?", {""}},
      {link,
       "Are the ports up, at speed and clean?",
       {"", "--watch 60", "--expect-ports 8 --expect-rate 400"}},
      {gids, "Which GIDs work from here, and which would NCCL, UCX and perftest pick?", {""}},
      {rxe, "Is SoftRoCE possible and sound?", {""}},
      {rxe_setup, "Create a SoftRoCE device, and prove it.", {"", "--netdev eth1 --dry-run"}},
      {rxe_remove,
       "Delete a SoftRoCE device.",
       {"rxe0"},
       "NAME",
       [](Invocation& it, Text text) { it.options.name = text; }},
      {addrinfo,
       "What does rdma_getaddrinfo return, and does it resolve to a device?",
       {"192.0.2.2:7471", "'[fd00::2]:7471'"},
       "ENDPOINT",
       set_endpoint},
      {loopback,
       "What are the latency and bandwidth on this machine?",
       {"", "--op read --size 1M --duration 5"}},
      {serve, "Be the other end for `peer`.", {"", "--once --token-file secret.txt"}},
      {peer,
       "Can these two machines talk, how fast, and if not, why?",
       {"node2", "192.0.2.2 --min-bandwidth 90", "'[fd00::2]:18600' --sweep"},
       "ENDPOINT",
       set_endpoint},
      mesh_definition(),
      {explain,
       "What does this finding, error line or job log mean?",
       {"node.cgroup-denied", "--file job.log"},
       "[ID | TEXT]",
       [](Invocation& it, Text text) { it.topic = text; }},
      {diff,
       "What differs between the place where it works and the place where it does not?",
       {"host.json container.json"},
       "A.json B.json",
       [](Invocation& it, Text text) { it.compared.push_back(text); }},
  };
  return definitions;
}

void check_consistency(const Invocation& invocation) {
  const Options& options = invocation.options;
  const TrafficOptions& traffic = options.traffic;
  const bool by_verbs = traffic.connect.value_or(Connect::verbs) == Connect::verbs;
  const bool sends = traffic.op.value_or(Op::send) == Op::send;
  refuse_if(!invocation.topic.empty() && !invocation.log_file.empty(),
            "explain takes a text or --file, not both");
  const std::array sources{invocation.pid.has_value(), !invocation.root.empty(),
                           !invocation.from.empty()};
  refuse_if(std::ranges::count(sources, true) > 1,
            "--pid, --root and --from each say where to look: give one of them");
  refuse_if(options.watch_s && contains(sources, true),
            "--watch needs the live machine: leave out --pid, --root and --from");
  refuse_if(invocation.compared == Strings{"-", "-"},
            "only one report can come from standard input");
  refuse_if(options.no_traffic && (options.min_bandwidth_gbit || options.max_latency_us),
            "--min-bandwidth and --max-latency need traffic: leave out --no-traffic");
  refuse_if(traffic.transport == Transport::ud && !(sends && by_verbs),
            "--transport ud works only with --op send and --connect verbs");
  refuse_if(!by_verbs && traffic.mtu,
            "--mtu works only with --connect verbs; rdma_cm chooses its own");
  refuse_if(traffic.connect == Connect::rsocket &&
                (!sends || traffic.bidirectional || traffic.qps || traffic.depth),
            "--connect rsocket is one stream of sends: leave out --op, --bidirectional, --qps and "
            "--depth");
}

}  // namespace rdmadoctor
