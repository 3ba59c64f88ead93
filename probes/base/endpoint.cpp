#include "probes/base/endpoint.hpp"

#include "probes/base/ip.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

using Parsed = tl::expected<Endpoint, std::string>;

bool is_ipv6(std::string_view host) {
  const auto percent = host.find('%');
  if (percent != std::string_view::npos &&
      (percent + 1 == host.size() ||
       host.find_first_of(":[]", percent) != std::string_view::npos)) {
    return false;
  }
  return mentions(host, ":") && Ip::parse(host.substr(0, percent));
}

std::optional<std::uint16_t> parse_port(std::string_view text) {
  const auto port = parse_integer<std::uint16_t>(text);
  return port == 0 ? std::nullopt : port;
}

Parsed with_port(std::string_view host, std::string_view port_text) {
  const auto port = parse_port(port_text);
  if (!port) {
    return tl::make_unexpected(fmt::format("'{}' is not a port from 1 to 65535", port_text));
  }
  return Endpoint{std::string(host), *port, true};
}

std::optional<std::string> last_group_as_port(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos || !is_ipv6(text.substr(0, colon)) ||
      !parse_port(text.substr(colon + 1))) {
    return std::nullopt;
  }
  return fmt::format("[{}]{}", text.substr(0, colon), text.substr(colon));
}

Parsed parse_bracketed(std::string_view text) {
  const auto close = text.find(']');
  if (close == std::string_view::npos || !is_ipv6(text.substr(1, close - 1))) {
    return tl::make_unexpected("brackets hold an IPv6 address, as in [fd00::1]:18600");
  }
  const auto host = text.substr(1, close - 1);
  const auto rest = text.substr(close + 1);
  if (rest.empty()) {
    return Endpoint{std::string(host)};
  }
  if (!rest.starts_with(':')) {
    return tl::make_unexpected(fmt::format("write the port after a colon: [{}]:18600", host));
  }
  return with_port(host, rest.substr(1));
}

Parsed parse_name_or_ipv4(std::string_view text) {
  const auto colon = text.find(':');
  const auto host = text.substr(0, colon);
  if (host.empty()) {
    return tl::make_unexpected("the host is missing: write HOST or HOST:PORT");
  }
  // The resolver would read 10.1 as 10.0.0.1 and 010.0.0.1 as octal, which the user did not mean.
  if (host.find_first_not_of("0123456789.") == std::string_view::npos && !Ip::parse(host)) {
    return tl::make_unexpected(fmt::format("'{}' is not an IPv4 address", host));
  }
  if (host.find_first_of("[]%") != std::string_view::npos) {
    return tl::make_unexpected(fmt::format("'{}' is not a host name", host));
  }
  return colon == std::string_view::npos ? Endpoint{std::string(host)}
                                         : with_port(host, text.substr(colon + 1));
}

std::string without_prefix_length(std::string_view text) {
  const auto slash = text.find('/');
  const auto after = std::min(text.find_first_not_of("0123456789", slash + 1), text.size());
  const auto host = text.substr(0, slash);
  const auto rest = text.substr(after);
  return is_ipv6(host) && !rest.empty() ? fmt::format("[{}]{}", host, rest)
                                        : fmt::format("{}{}", host, rest);
}

}  // namespace

std::string Endpoint::text() const {
  return mentions(host, ":") ? fmt::format("[{}]:{}", host, port)
                             : fmt::format("{}:{}", host, port);
}

Parsed parse_endpoint(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; })) {
    return tl::make_unexpected("an endpoint has no spaces or control characters");
  }
  if (const auto scheme = text.find("://"); scheme != std::string_view::npos) {
    return tl::make_unexpected(fmt::format("leave out the scheme: {}", text.substr(scheme + 3)));
  }
  if (mentions(text, "/")) {
    return tl::make_unexpected("an endpoint has no prefix length: write " +
                               without_prefix_length(text));
  }
  if (text.starts_with('[')) {
    return parse_bracketed(text);
  }
  if (std::ranges::count(text, ':') < 2) {
    return parse_name_or_ipv4(text);
  }
  if (is_ipv6(text)) {
    return Endpoint{std::string(text)};
  }
  if (const auto bracketed = last_group_as_port(text)) {
    return tl::make_unexpected("an IPv6 address with a port needs brackets: " + *bracketed);
  }
  return tl::make_unexpected("not an IPv6 address; with a port, write [fd00::1]:18600");
}

std::optional<std::string> bracket_hint(const Endpoint& endpoint) {
  // A short last group, as in fd00::1:2, is far more likely part of the address.
  const bool port_like = endpoint.host.size() - endpoint.host.rfind(':') > 3;
  return !endpoint.port_given && port_like ? last_group_as_port(endpoint.host) : std::nullopt;
}

}  // namespace rdmadoctor
