#include <cmath>

#include "probes/base/json.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

// Key lookup is linear, so an object with very many keys would take quadratic time to parse.
constexpr std::size_t most_keys = 1024;
// A value takes up to 100 bytes of memory, however few it has in the text.
constexpr std::size_t most_values = 16'000'000;

void check_shape(std::string_view text, std::size_t deepest) {
  std::vector<std::size_t> keys_by_level;
  bool in_string = false;
  std::size_t values = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (in_string) {
      at += letter == '\\' ? 1 : 0;
      in_string = letter != '"';
    } else if (letter == '"') {
      in_string = true;
    } else if (letter == '{' || letter == '[') {
      keys_by_level.push_back(0);
      ++values;
    } else if (letter == ',') {
      ++values;
    } else if ((letter == '}' || letter == ']') && !keys_by_level.empty()) {
      keys_by_level.pop_back();
    } else if (letter == ':' && !keys_by_level.empty() && ++keys_by_level.back() > most_keys) {
      throw MalformedJson(fmt::format("an object has more than {} keys", most_keys));
    }
    if (values > most_values) {
      throw MalformedJson(fmt::format("it has more than {} values", most_values));
    }
    if (keys_by_level.size() > deepest) {
      throw MalformedJson(fmt::format("it is nested more than {} deep", deepest));
    }
  }
}

}  // namespace

Json as_integer(const Json& json) {
  if (!json.is_number_float()) {
    return json.is_number() ? json : Json();
  }
  const auto number = json.get<double>();
  constexpr double beyond_unsigned = 0x1p64;
  if (number != std::trunc(number) || number > beyond_unsigned || number < -0x1p63) {
    return {};
  }
  if (number < 0) {
    return static_cast<std::int64_t>(number);
  }
  return number < beyond_unsigned ? static_cast<std::uint64_t>(number) : ~std::uint64_t{0};
}

Json parse_bounded(std::string_view text, std::size_t deepest) {
  check_shape(text, deepest);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw MalformedJson(error.byte > text.size()
                            ? "it is cut short"
                            : fmt::format("it is not JSON, at byte {}", error.byte));
  } catch (const Json::exception&) {
    throw MalformedJson("it holds a number that is too large");
  }
}

}  // namespace rdmadoctor
