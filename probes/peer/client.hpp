#pragma once

#include "probes/base/endpoint.hpp"
#include "probes/peer/test_relay.hpp"

namespace rdmadoctor {

struct ClientSettings {
  Endpoint endpoint;
  std::string secret;
  std::string release;
  Deadline deadline = Deadline::never();
  std::function<void()> on_wait;
};

// The asking end of the control channel. It keeps `record` true as it goes, and throws CallFailed
// or Refused when it cannot go on.
class PeerClient {
 public:
  PeerClient(ClientSettings settings, const Machine& machine, PeerRun& record);

  // Asks the kernel about each, for the record.
  void look_up_routes(std::vector<Route> routes);

  TestRecord run_test(TestPlan plan);
  // The server shows this in its log.
  void say_goodbye(std::string verdict);

 private:
  Descriptor connect();
  void handshake();

  ClientSettings settings_;
  PeerRun& record_;
  ControlConnection control_;
  TestRelay relay_;
  std::uint32_t tests_ = 0;
};

}  // namespace rdmadoctor
