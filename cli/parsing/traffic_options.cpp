#include "cli/parsing/definitions.hpp"
#include "cli/parsing/values.hpp"

namespace rdmadoctor {
namespace {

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

}  // namespace

std::vector<OptionDefinition> traffic_options() {
  using enum Command;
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

}  // namespace rdmadoctor
