#include "cli/parsing/values.hpp"

#include <cstdlib>
#include <numeric>
#include <utility>

#include "report/engine/words.hpp"

namespace rdmadoctor {

namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const auto best =
          std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 1)});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

std::optional<std::string> closest(std::string_view typed, const Strings& candidates) {
  std::optional<std::string> best;
  std::size_t best_distance = std::max<std::size_t>(typed.size() / 3, 1) + 2;
  for (const auto& candidate : candidates) {
    if (const auto distance = edit_distance(typed.substr(0, 100), candidate);
        distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace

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
