#pragma once

#include "probes/peer/session.hpp"
#include "probes/peer/tcp.hpp"

namespace rdmadoctor {

struct ServerSettings {
  SessionSettings session;
  bool once = false;
  std::optional<double> idle_timeout_s;
  Deadline deadline = Deadline::never();
  std::function<void(const std::string&)> log;
};

// Gives each client a process, and lets them measure one at a time, first come first served.
// Returns the number of clients served, once it is done, idle, out of time or interrupted.
std::size_t run_server(const Listener& listener, const ServerSettings& settings);

}  // namespace rdmadoctor
