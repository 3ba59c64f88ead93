#pragma once

#include "probes/traffic/test_resources.hpp"

namespace rdmadoctor {

// One end's resources, and a way to connect its QPs to the other end's. Connecting has two halves,
// so that one thread can drive both ends: call begin at both, then finish at both, the initiator
// first each time.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual TestResources& resources() = 0;
  virtual ConnectionInfo connection_info() = 0;
  // Gives up if `abort_fd` becomes readable while it waits for the other end.
  virtual void begin(const ConnectionInfo& remote, int abort_fd) = 0;
  virtual std::vector<ConnectedQp> finish() = 0;
  virtual std::uint32_t path_mtu() = 0;
};

std::unique_ptr<Connection> connect_by_verbs(const TestPlan& plan, Role role);
std::unique_ptr<Connection> connect_by_cm(const TestPlan& plan, Role role);

// EFA demands a Q_Key below 2^31.
constexpr std::uint32_t ud_qkey = 0x11111111;

// On rxe a count of 7 retries for ever, and a dead path would never be reported.
constexpr std::uint8_t retry_count = 6;
constexpr std::uint8_t rnr_retry_infinite = 7;
constexpr std::uint8_t rnr_delay_640_us = 12;

}  // namespace rdmadoctor
