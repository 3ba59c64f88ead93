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

// The client's end of the control connection. It updates `record` at each stage, and throws
// CallFailed or Refused when it cannot continue.
class PeerClient {
 public:
  PeerClient(ClientSettings settings, const Machine& machine, PeerRun& record);

  // Looks up each route in the kernel, and stores the results in the record.
  void look_up_routes(std::vector<Route> routes);

  TestRecord run_test(TestPlan plan);

  // Opens and closes a TCP connection to the address at which the server says it was reached.
  void try_own_address_of_server();

  [[nodiscard]] std::uint64_t paused_ms() const;
  // The server writes `verdict` to its log.
  void send_bye(std::string verdict);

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
