#include "probes/peer/secret.hpp"

#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/utils.h>

#include "probes/base/text.hpp"
#include "probes/system/random.hpp"

namespace rdmadoctor {

// sodium_init is not called, because it aborts where there is neither getrandom nor /dev/urandom,
// as in a bare container on an old kernel. The functions used here need nothing that it sets up.
std::string hmac_sha256(std::string_view key, std::string_view message) {
  using Bytes = const unsigned char*;
  std::string mac(crypto_auth_hmacsha256_BYTES, '\0');
  crypto_auth_hmacsha256_state state{};
  crypto_auth_hmacsha256_init(&state, reinterpret_cast<Bytes>(key.data()), key.size());
  crypto_auth_hmacsha256_update(&state, reinterpret_cast<Bytes>(message.data()), message.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(mac.data()));
  return mac;
}

std::string make_proof(std::string_view secret, std::string_view role,
                       std::string_view server_nonce, std::string_view client_nonce) {
  return to_hex(
      hmac_sha256(secret, fmt::format("rdmadoctor {} {} {}", role, server_nonce, client_nonce)));
}

bool equal_in_constant_time(std::string_view left, std::string_view right) {
  return left.size() == right.size() && sodium_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace rdmadoctor
