#pragma once

#include "probes/facts/machine.hpp"

namespace rdmadoctor {

// How far the control channel got.
RDMADOCTOR_ENUM(ControlStage, unknown, resolve, connect, greet, test, done);

RDMADOCTOR_ENUM(RefusalCode, unknown, version, secret, busy, limit, request);

struct Refusal {
  RefusalCode code = RefusalCode::unknown;
  std::string text;
  RDMADOCTOR_FIELDS(code, text)
};

// The addresses of the control connection, as one of its ends sees them. NAT makes the two differ.
struct ControlAddresses {
  Ip client;
  Ip server;
  std::uint16_t server_port = 0;
  RDMADOCTOR_FIELDS(client, server, server_port)
};

// What `peer` learned about the server. The server's facts are its own claims, and unverified.
struct PeerRun {
  ControlStage stage = ControlStage::resolve;
  std::optional<Ip> address;
  std::optional<Failure> failure;
  std::optional<Refusal> refusal;
  std::string during;  // the test that the failure or refusal cut short
  Term release;
  bool secret_unused = false;
  std::optional<Machine> machine;
  std::vector<Route> routes;  // from our RDMA addresses to its
  std::optional<ControlAddresses> seen_here;
  std::optional<ControlAddresses> seen_there;  // release 0.2.0 does not send them
  // Under NAT: whether TCP also reaches the address that the server itself has.
  std::optional<bool> reaches_own_address;
  bool tests_empty_messages = false;  // whether the server knows TestSpec::empty_first
  std::uint64_t paused_ms = 0;  // how long we sent nothing, if that was too long for the server
  RDMADOCTOR_FIELDS(stage, address, failure, refusal, during, release, secret_unused, machine,
                    routes, seen_here, seen_there, reaches_own_address, tests_empty_messages,
                    paused_ms)
};

}  // namespace rdmadoctor
