#pragma once

#include "probes/peer/message.hpp"

namespace rdmadoctor {

// The exchange of `hello` messages, which `serve` and rank 0 of a mesh share.

// Builds the client's hello. It has a proof only if the server wants one and the versions match.
Message answer_hello(const Hello& server, const Hello& own, const std::string& secret);

// Throws Refused unless a server that asked for the secret has shown that it knows it.
void check_server_proof(const Hello& server, const Hello& own, const std::string& secret,
                        const std::string& proof);

// Throws Refused for a wrong version or proof. Returns the proof that the server sends back.
std::string admit_client(const Hello& own, const Message& hello_message, const std::string& secret);

}  // namespace rdmadoctor
