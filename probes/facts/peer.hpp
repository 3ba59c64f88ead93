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
  RDMADOCTOR_FIELDS(stage, address, failure, refusal, during, release, secret_unused, machine,
                    routes)
};

}  // namespace rdmadoctor
