#include "probes/peer/secret.hpp"

#include <sha2.h>

#include "probes/base/text.hpp"
#include "probes/system/random.hpp"

namespace rdmadoctor {
namespace {

std::string sha256(std::string_view bytes) {
  SHA2_CTX context{};
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256Init(&context);
  SHA256Update(&context, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  SHA256Final(reinterpret_cast<std::uint8_t*>(digest.data()), &context);
  return digest;
}

std::string padded(std::string key, char mask) {
  key.resize(SHA256_BLOCK_LENGTH);
  for (char& byte : key) {
    byte = static_cast<char>(byte ^ mask);
  }
  return key;
}

}  // namespace

std::string hmac_sha256(std::string_view key, std::string_view message) {
  const auto block = key.size() > SHA256_BLOCK_LENGTH ? sha256(key) : std::string(key);
  return sha256(padded(block, 0x5c) + sha256(padded(block, 0x36).append(message)));
}

std::string make_proof(std::string_view secret, std::string_view role,
                       std::string_view server_nonce, std::string_view client_nonce) {
  return to_hex(
      hmac_sha256(secret, fmt::format("rdmadoctor {} {} {}", role, server_nonce, client_nonce)));
}

bool equal_in_constant_time(std::string_view left, std::string_view right) {
  volatile unsigned difference = left.size() == right.size() ? 0 : 1;
  for (std::size_t at = 0; at < std::min(left.size(), right.size()); ++at) {
    difference = difference | static_cast<unsigned char>(left[at] ^ right[at]);
  }
  return difference == 0;
}

}  // namespace rdmadoctor
