#include "cli/parsing/definitions.hpp"
#include "cli/parsing/values.hpp"

namespace rdmadoctor {
namespace {

void set_endpoint(Invocation& invocation, Text text) {
  invocation.options.endpoint = endpoint_from(text);
}

void refuse_if(bool contradictory, const char* why) {
  if (contradictory) {
    throw BadValue(why);
  }
}

}  // namespace

const std::vector<CommandDefinition>& command_definitions() {
  using enum Command;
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
