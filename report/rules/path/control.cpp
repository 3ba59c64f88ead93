#include <cerrno>

#include "report/engine/words.hpp"
#include "report/rules/path/two_ends.hpp"

namespace rdmadoctor {
namespace {

Fix start_server(const Endpoint& endpoint) {
  return {
      "peer",
      "start the other end",
      {endpoint.port == default_port ? "rdmadoctor serve"
                                     : fmt::format("rdmadoctor serve --port {}", endpoint.port)}};
}

Fix use_another_port(const Endpoint& endpoint) {
  Endpoint other = endpoint;
  other.port = endpoint.port == 65535 ? default_port : endpoint.port + 1;
  return {"peer", fmt::format("serve on a free port, and ask for {}", other.text()),
          start_server(other).commands};
}

Fault cannot_connect(const TwoEnds& ends, const Endpoint& endpoint, const Failure& failure) {
  Fault fault{.id = "peer.unreachable", .impact = Impact::failure, .evidence = {describe(failure)}};
  if (ends.peer.stage == ControlStage::resolve) {
    fault.summary = endpoint.host + " has no address";
    fault.fixes = {{"shell",
                    "check the name, or give an address",
                    {"getent hosts " + shell_quote(endpoint.host)}}};
  } else if (failure.error == ECONNREFUSED) {
    fault.summary = "nothing listens on " + endpoint.text();
    fault.fixes = {start_server(endpoint)};
  } else if (failure.error == ENETUNREACH || failure.error == EINVAL ||
             failure.error == EADDRNOTAVAIL) {
    const Ip address = ends.peer.address.value_or(Ip{});
    fault.summary = "there is no route to " + endpoint.host;
    fault.fixes = {
        address.is_link_local_v6()
            ? Fix{"shell", "name the interface, as in fe80::2%eth0"}
            : Fix{"host", "check the address and the routes", {"ip route get " + address.text()}}};
  } else {
    fault.summary =
        endpoint.text() + " does not answer: the machine is down, or a firewall is in the way";
    fault.fixes = open_firewall(ends.local.machine, "peer", "tcp", endpoint.port);
  }
  if (const auto hint = bracket_hint(endpoint)) {
    fault.evidence.push_back(endpoint.host + " was read as an address without a port");
    fault.fixes.insert(fault.fixes.begin(), {"shell",
                                             "if its last group is the port, use brackets",
                                             {"rdmadoctor peer " + shell_quote(*hint)}});
  }
  return fault;
}

Fault connection_failed(const TwoEnds& ends, const Endpoint& endpoint, const Failure& failure) {
  Fault fault{.id = "peer.unreachable", .impact = Impact::failure, .evidence = {describe(failure)}};
  if (ends.peer.release.empty()) {
    fault.summary =
        fmt::format("what listens on {} does not answer as rdmadoctor", endpoint.text());
    fault.fixes = {use_another_port(endpoint)};
    return fault;
  }
  fault.summary = fmt::format("the peer was lost{}",
                              ends.peer.during.empty() ? "" : " during the " + ends.peer.during);
  fault.fixes = {
      {"peer",
       failure.error == ETIMEDOUT
           ? "its link or the machine went down, or `serve` was stopped: check, and run again"
           : "`serve` ended or dropped us; its output says why"}};
  return fault;
}

Fault refused(const TwoEnds& ends, const Refusal& refusal) {
  Fix fix{"shell", "ask for less; docs/protocol.md has the limits"};
  if (refusal.code == RefusalCode::secret) {
    fix = {"both ends", "give the same secret, with --token-file or in RDMADOCTOR_TOKEN"};
  } else if (refusal.code == RefusalCode::busy) {
    fix = {"shell", "try again when its other clients are done"};
  } else if (refusal.code != RefusalCode::limit) {
    fix = {"both ends", "run the same release of rdmadoctor"};
  }
  return {"peer.refused",
          Impact::failure,
          {},
          ends.peer.during.empty() ? "the peer will not serve us"
                                   : "the peer will not run the " + ends.peer.during,
          {refusal.text.empty() ? "it gave no reason" : refusal.text},
          {fix}};
}

}  // namespace

void examine_control(TwoEnds& ends) {
  const PeerRun& peer = ends.peer;
  const Endpoint endpoint = ends.local.options.endpoint.value_or(Endpoint{});
  if (peer.refusal) {
    ends.local.add(refused(ends, *peer.refusal));
  } else if (peer.failure) {
    ends.local.add(peer.stage <= ControlStage::connect
                       ? cannot_connect(ends, endpoint, *peer.failure)
                       : connection_failed(ends, endpoint, *peer.failure));
  }
}

}  // namespace rdmadoctor
