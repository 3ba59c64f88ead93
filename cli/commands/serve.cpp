#include <cstdio>

#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "cli/parsing/values.hpp"
#include "probes/peer/server.hpp"
#include "probes/survey.hpp"
#include "report/commands/judge.hpp"
#include "report/engine/words.hpp"
#include "report/plan/offer.hpp"

namespace rdmadoctor {
namespace {

std::optional<SocketAddress> bind_address(const Invocation& invocation) {
  if (!invocation.bind) {
    return std::nullopt;
  }
  std::vector<SocketAddress> addresses;
  attempt([&] { addresses = addresses_of(*invocation.bind, invocation.deadline); });
  if (addresses.empty()) {
    throw BadInput(fmt::format("--bind {}: it has no address", invocation.bind->host));
  }
  return addresses.front();
}

// The address that a client would most likely be given.
std::string example_address(const Listener& listener, const Report& report) {
  SocketAddress address = listener.address;
  const bool anywhere = address.ip.is_zero() || address.ip == Ip::parse("0.0.0.0");
  Endpoint endpoint{
      anywhere ? std::string(report.facts.value().machine.place.hostname) : address.ip.text(),
      address.port};
  for (const auto& device : report.devices) {
    for (const auto& port : device.ports) {
      for (const auto& gid : anywhere&& port.usable == true
                                 ? port.gids.value_or(std::vector<GidEntry>())
                                 : std::vector<GidEntry>()) {
        if (gid.index == port.gid_index && gid.local == true && !gid.address.is_link_local_v6()) {
          endpoint.host = gid.address.text();
        }
      }
    }
  }
  return shell_quote(address.port == default_port ? endpoint.host : endpoint.text());
}

void announce(const Invocation& invocation, const Listener& listener, const Report& own,
              bool has_secret) {
  const auto listening =
      fmt::format("Listening on {}, {}.", listener.address.text(),
                  has_secret ? "for clients with the secret" : "open to all who can reach it");
  if (invocation.format != Format::text || !invocation.output.empty()) {
    print_message(listening +
                  (own.lead() != nullptr ? " Note that " + own.lead()->summary + "." : ""));
    return;
  }
  std::ignore = deliver(fmt::format("{}\n{}\nOn the other machine: rdmadoctor peer {}\n",
                                    render_text(own, text_style(invocation)), listening,
                                    example_address(listener, own)),
                        "");
}

}  // namespace

Report run_serve(const Invocation& invocation) {
  Options options = invocation.options;
  options.no_traffic = true;
  const auto survey = [&] {
    return survey_machine(options, {}, invocation.deadline.within(Seconds(50)));
  };
  const ServerSettings settings{
      .session = {.secret = read_secret(invocation),
                  .release = std::string(tool_version()),
                  .survey = survey,
                  .shareable =
                      [&](Machine machine) { return shareable_facts(std::move(machine), options); },
                  .offered =
                      [&](const Machine& machine, const PortAddress& chosen) {
                        return offered_address(machine, options, chosen);
                      }},
      .once = invocation.once,
      .idle_timeout_s = invocation.idle_timeout_s,
      .deadline = invocation.deadline,
      .log = print_message};
  // Before listening, so that no client waits for its greeting behind a driver that hangs.
  Report report = judge({.machine = survey()}, options);
  const Listener listener =
      listen_tcp(bind_address(invocation),
                 invocation.port.value_or(invocation.bind.value_or(Endpoint{}).port));
  announce(invocation, listener, report, !settings.session.secret.empty());
  print_message(fmt::format("served {}", counted(run_server(listener, settings), "client")));
  report.already_shown = invocation.output.empty();
  return report;
}

}  // namespace rdmadoctor
