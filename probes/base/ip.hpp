#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rdmadoctor {

// An IP address or a GID. IPv4 is held as ::ffff:a.b.c.d, the form that RoCE v2 gives it.
struct Ip {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Ip> parse(std::string_view text);
  static Ip from_v4(const void* four_bytes);
  static Ip from_v6(const void* sixteen_bytes);

  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] bool is_zero() const;
  [[nodiscard]] bool is_link_local_v6() const;
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool is_multicast() const;
  // The prefix counts in the address's own family: 24 for 192.0.2.0/24.
  [[nodiscard]] Ip network(int prefix) const;
  [[nodiscard]] std::string text() const;

  bool operator==(const Ip&) const = default;
};

}  // namespace rdmadoctor
