#include "cli/parsing/values.hpp"

#include <cstdlib>

#include "report/engine/words.hpp"

namespace rdmadoctor {

std::string suggestion(std::string_view typed, const Strings& valid) {
  const auto meant = closest(typed, valid);
  return meant ? fmt::format("; did you mean {}?", *meant) : ".";
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto number = parse_number<std::uint64_t>(text);
  if (!number || *number < least || *number > most) {
    throw BadValue(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  }
  return *number;
}

std::uint64_t parse_size(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = parse_integer<std::uint64_t>(text.substr(0, digits));
  const auto unit = lowercase(trim(text.substr(digits)));
  unsigned shift = 0;
  for (const std::string prefix : {"", "k", "m", "g"}) {
    const bool named =
        unit == prefix || unit == prefix + "b" || (shift > 0 && unit == prefix + "ib");
    if (named && number && *number <= most >> shift && *number << shift >= least) {
      return *number << shift;
    }
    shift += 10;
  }
  throw BadValue(fmt::format("'{}' is not a size from {} to {}, such as 4096 or 64K", text,
                             bytes_text(least), bytes_text(most)));
}

double parse_positive(std::string_view text, double most) {
  const std::string terminated(text);
  char* end = nullptr;
  const double number = std::strtod(terminated.c_str(), &end);
  if (*end != '\0' || !(number > 0) || number > most) {
    throw BadValue(fmt::format("'{}' is not a number above 0 and up to {:g}", text, most));
  }
  return number;
}

std::string parse_device_pattern(std::string_view text) {
  if (text.empty() || text.starts_with('/') || text.ends_with('/') ||
      std::ranges::count(text, '/') > 1) {
    throw BadValue(fmt::format("'{}' is not NAME or NAME/PORT, such as mlx5_0/1", text));
  }
  return std::string(text);
}

std::string parse_link_name(std::string_view text, std::size_t longest) {
  if (text.empty() || text.size() > longest || text.find_first_of("/%") != std::string_view::npos) {
    throw BadValue(
        fmt::format("'{}' is not a name of 1 to {} bytes without / or %", text, longest));
  }
  return std::string(text);
}

Endpoint endpoint_from(std::string_view text) {
  const auto endpoint = parse_endpoint(text);
  if (!endpoint) {
    throw BadValue(fmt::format("'{}': {}", text, endpoint.error()));
  }
  return *endpoint;
}

std::string parse_choice(std::string_view text, const Strings& valid) {
  if (!contains(valid, text)) {
    throw BadValue(fmt::format("'{}' is not known{} Valid: {}", text, suggestion(text, valid),
                               join(valid, ", ")));
  }
  return std::string(text);
}

}  // namespace rdmadoctor
