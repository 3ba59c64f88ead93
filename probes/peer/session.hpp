#pragma once

#include <functional>

#include "probes/facts/machine.hpp"
#include "probes/facts/traffic.hpp"
#include "probes/system/channel.hpp"

namespace rdmadoctor {

struct SessionSettings {
  std::string secret;
  std::string release;
  std::function<Machine()> survey;
  // Returns the part of the facts that a client may see.
  std::function<Machine(Machine)> shareable;
  // Returns our own details of the port that a client asks for, or nullopt if it is not offered.
  std::function<std::optional<PortAddress>(const Machine&, const PortAddress&)> offered;
};

// A session's message to the server process. The server grants `wants_turn` with an empty frame.
struct SessionEvent {
  enum class Kind { handshake_done, wants_turn, ends_turn, finished };
  Kind kind = Kind::finished;
  std::string text;
  RDMADOCTOR_FIELDS(kind, text)
};

// Serves one client, in a process of its own.
void serve_client(Channel& server, Descriptor socket, const SessionSettings& settings);

}  // namespace rdmadoctor
