#pragma once

#include "probes/facts/machine.hpp"

namespace rdmadoctor {

// How far the control channel got.
enum class ControlStage { resolve, connect, greet, test, done };
constexpr auto enum_names(ControlStage /*tag*/) {
  return std::array{"resolve", "connect", "greet", "test", "done"};
}

struct Refusal {
  std::string code;  // version, secret, busy, limit or request
  std::string text;
  RDMADOCTOR_FIELDS(code, text)
};

// The other end of `peer`. All of it but the routes is that end's own word.
struct PeerRun {
  ControlStage stage = ControlStage::resolve;
  std::optional<Ip> address;
  std::optional<Failure> failure;
  std::optional<Refusal> refusal;
  std::string during;  // the test that the failure or refusal cut short
  std::string release;
  bool secret_unused = false;
  std::optional<Machine> machine;
  std::vector<Route> routes;  // from our RDMA addresses to its
  RDMADOCTOR_FIELDS(stage, address, failure, refusal, during, release, secret_unused, machine,
                    routes)
};

}  // namespace rdmadoctor
