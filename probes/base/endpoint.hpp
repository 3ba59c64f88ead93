#pragma once

#include <tl/expected.hpp>

#include <cstdint>

#include "probes/base/fields.hpp"
#include "probes/base/names.hpp"

namespace rdmadoctor {

constexpr std::uint16_t default_port = 18600;

struct Endpoint {
  HostName host;  // a name or an address, with any %zone
  std::uint16_t port = default_port;
  bool port_given = false;
  RDMADOCTOR_FIELDS(host, port, port_given)

  [[nodiscard]] std::string text() const;
};

// The error says what is wrong and which form to use.
tl::expected<Endpoint, std::string> parse_endpoint(std::string_view text);

// Returns the bracketed form of a bare IPv6 address whose last group may have been meant as a port.
std::optional<std::string> bracket_hint(const Endpoint& endpoint);

}  // namespace rdmadoctor
