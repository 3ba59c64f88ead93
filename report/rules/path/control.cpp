#include <cerrno>

#include "report/rules/path/path_rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::peer_unreachable(
    "peer.unreachable", Layer::path, "the other end cannot be reached, or was lost",
    "The control connection, plain TCP, could not be made or broke: `rdmadoctor serve` is not "
    "running there, a firewall is in the way, another program has the port, or the peer or its "
    "link went down. It says nothing about RDMA itself.",
    "Start `rdmadoctor serve` on the peer, and allow TCP to its port, 18600 by default.");

const FindingKind peer_refused(
    "peer.refused", Layer::path, "the other end will not run the test",
    "The server wants another secret, speaks another version of the protocol, has too many "
    "clients, or was asked for more than its limits allow.",
    "The evidence gives the server's reason.");

namespace {

Fix start_server(const Endpoint& endpoint) {
  return Fix(
      "peer", "start the other end",
      {endpoint.port == default_port ? "rdmadoctor serve"
                                     : fmt::format("rdmadoctor serve --port {}", endpoint.port)});
}

Fix use_another_port(const Endpoint& endpoint) {
  Endpoint other = endpoint;
  other.port = endpoint.port == 65535 ? default_port : endpoint.port + 1;
  return {"peer", fmt::format("serve on a free port, and ask for {}", other.text()),
          start_server(other).commands};
}

Fault cannot_connect(const Machine& machine, const PeerRun& peer, const Endpoint& endpoint,
                     const Failure& failure) {
  Fault fault{
      .kind = &kinds::peer_unreachable, .impact = Impact::failure, .evidence = {describe(failure)}};
  if (peer.stage == ControlStage::resolve) {
    fault.summary = endpoint.host + " has no address";
    fault.fixes = {check_host_name(endpoint)};
  } else if (failure.error == ECONNREFUSED) {
    fault.summary = "no `rdmadoctor serve` listens on TCP " + endpoint.text();
    if (endpoint.port != default_port) {
      fault.evidence.emplace_back(
          "an RDMA service on that port, such as NVMe or NFS, cannot be the other end of `peer`");
    }
    fault.fixes = {start_server(endpoint)};
  } else if (failure.error == ENETUNREACH || failure.error == EINVAL ||
             failure.error == EADDRNOTAVAIL) {
    const Ip address = peer.address.value_or(Ip{});
    fault.summary = "there is no route to " + endpoint.host;
    fault.fixes = {
        address.is_link_local_v6()
            ? Fix{"shell", "name the interface, as in fe80::2%eth0"}
            : Fix{"host", "check the address and the routes", {"ip route get " + address.text()}}};
  } else {
    fault.summary = endpoint.text() +
                    " does not answer: the machine is down, or a firewall drops the connection";
    fault.fixes = open_firewall(machine.place.cloud, "peer", "tcp", endpoint.port);
  }
  suggest_brackets(fault, endpoint, "peer");
  return fault;
}

Fault connection_failed(const PeerRun& peer, const Endpoint& endpoint, const Failure& failure) {
  Fault fault{
      .kind = &kinds::peer_unreachable, .impact = Impact::failure, .evidence = {describe(failure)}};
  if (peer.release.empty() && failure.error != EPROTO) {
    fault.summary = fmt::format(
        "the program that listens on {} does not answer: it is not rdmadoctor, or it is stopped or "
        "overloaded",
        endpoint.text());
    fault.fixes = {Fix("peer", "see what listens there",
                       {fmt::format("ss -ltnp 'sport = {}'", endpoint.port)})};
    return fault;
  }
  if (peer.release.empty()) {
    fault.summary = fmt::format("the program that listens on {} does not answer like rdmadoctor",
                                endpoint.text());
    fault.fixes = {use_another_port(endpoint)};
    return fault;
  }
  if (failure.error == EPROTO) {
    fault.summary = "the peer sent a message that this release cannot use";
    fault.fixes = {{"both ends", "run the same release of rdmadoctor"}};
    return fault;
  }
  fault.summary = fmt::format("the connection to the peer was lost{}",
                              peer.during.empty() ? "" : " during the " + peer.during);
  fault.fixes = {
      Fix("peer",
          failure.error == ETIMEDOUT
              ? "its link or the machine went down, or `serve` was stopped: check, and run again"
              : "`serve` exited or closed the connection; its output says why")};
  return fault;
}

Fault refused(const PeerRun& peer, const Refusal& refusal) {
  Fix fix{"shell", "use smaller values; docs/protocol.md has the limits"};
  if (refusal.code == RefusalCode::secret) {
    fix = {"both ends", "give the same secret, with --token-file or in RDMADOCTOR_TOKEN"};
  } else if (refusal.code == RefusalCode::busy) {
    fix = {"shell", "try again when its other clients are done"};
  } else if (refusal.code != RefusalCode::limit) {
    fix = {"both ends", "run the same release of rdmadoctor"};
  }
  return Fault(&peer_refused, Impact::failure, {},
               refusal.code == RefusalCode::busy ? "the server is full, or busy with other clients"
               : peer.during.empty()             ? "the peer refused the session"
                                                 : "the peer refused the " + peer.during,
               {refusal.text.empty() ? "it gave no reason" : refusal.text}, {fix});
}

}  // namespace

void examine_control(const MachineView& host, const PeerRun& peer, PathFindings& out) {
  const Endpoint endpoint = host.options.endpoint.value_or(Endpoint{});
  if (peer.refusal) {
    out.add(refused(peer, *peer.refusal));
  } else if (peer.failure) {
    out.add(peer.stage == ControlStage::resolve || peer.stage == ControlStage::connect
                ? cannot_connect(host.machine, peer, endpoint, *peer.failure)
                : connection_failed(peer, endpoint, *peer.failure));
  }
}

const RuleSet control_rules({&kinds::peer_unreachable, &peer_refused});

}  // namespace rdmadoctor
