#include "probes/base/ip.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

namespace rdmadoctor {
namespace {

constexpr std::array<std::uint8_t, 12> v4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

}  // namespace

std::optional<Ip> Ip::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    return std::nullopt;
  }
  const std::string terminated(text);
  Ip ip;
  if (inet_pton(AF_INET, terminated.c_str(), ip.bytes.data()) == 1) {
    return from_v4(ip.bytes.data());
  }
  if (inet_pton(AF_INET6, terminated.c_str(), ip.bytes.data()) == 1) {
    return ip;
  }
  return std::nullopt;
}

Ip Ip::from_v4(const void* four_bytes) {
  Ip ip;
  std::ranges::copy(v4_prefix, ip.bytes.begin());
  std::memcpy(&ip.bytes[v4_prefix.size()], four_bytes, 4);
  return ip;
}

Ip Ip::from_v6(const void* sixteen_bytes) {
  Ip ip;
  std::memcpy(ip.bytes.data(), sixteen_bytes, ip.bytes.size());
  return ip;
}

bool Ip::is_v4() const {
  return std::equal(v4_prefix.begin(), v4_prefix.end(), bytes.begin());
}

bool Ip::is_zero() const {
  return *this == Ip{};
}

bool Ip::is_link_local_v6() const {
  return bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80;
}

bool Ip::is_loopback() const {
  return is_v4() ? bytes[12] == 127 : network(127).is_zero() && bytes[15] == 1;
}

bool Ip::is_multicast() const {
  return is_v4() ? bytes[12] >= 224 : bytes[0] == 0xff;
}

Ip Ip::network(int prefix) const {
  int bits = is_v4() ? std::clamp(prefix, 0, 32) + 96 : std::clamp(prefix, 0, 128);
  Ip masked = *this;
  for (auto& byte : masked.bytes) {
    byte &= static_cast<std::uint8_t>(0xff00U >> std::clamp(bits, 0, 8));
    bits -= 8;
  }
  return masked;
}

std::string Ip::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  if (is_v4()) {
    return inet_ntop(AF_INET, &bytes[v4_prefix.size()], buffer.data(), buffer.size());
  }
  return inet_ntop(AF_INET6, bytes.data(), buffer.data(), buffer.size());
}

}  // namespace rdmadoctor
