#pragma once

#include "probes/peer/message.hpp"

namespace rdmadoctor {

// The exchange of `hello`s, as `serve` and rank 0 of a mesh both have it.

// What a client says to the server's hello. It has a proof only if one is wanted and can be used.
Message answer_hello(const Hello& server, const Hello& own, const std::string& secret);

// Throws Refused unless a server that asked for the secret has shown that it knows it.
void check_server_proof(const Hello& server, const Hello& own, const std::string& secret,
                        const std::string& proof);

// Throws Refused unless the client may go on. Returns the server's own proof.
std::string admit_client(const Hello& own, const Message& hello_message, const std::string& secret);

}  // namespace rdmadoctor
