#pragma once

#include <string>

namespace rdmadoctor {

std::string hmac_sha256(std::string_view key, std::string_view message);

// Proves knowledge of the secret without sending it. The role prevents one end's proof from being
// reflected as the other's, and the nonces prevent replay.
std::string make_proof(std::string_view secret, std::string_view role,
                       std::string_view server_nonce, std::string_view client_nonce);

bool equal_in_constant_time(std::string_view left, std::string_view right);

}  // namespace rdmadoctor
