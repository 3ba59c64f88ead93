#pragma once

#include <cstdint>
#include <stdexcept>

#include "probes/base/endpoint.hpp"
#include "probes/base/text.hpp"

// Option values. Each parser throws BadValue, whose text says what would do.
namespace rdmadoctor {

struct BadValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file or an address that was named cannot be used.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// "; did you mean X?", or nothing.
std::string suggestion(std::string_view typed, const Strings& valid);

// Bytes, with an optional K, M or G, all binary: 64K, 64KiB and 64kB are the same.
std::uint64_t parse_size(std::string_view text, std::uint64_t least, std::uint64_t most);
std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);
double parse_positive(std::string_view text, double most);
std::string parse_device_pattern(std::string_view text);
std::string parse_link_name(std::string_view text, std::size_t longest);
Endpoint endpoint_from(std::string_view text);
std::string parse_choice(std::string_view text, const Strings& valid);

template <NamedEnum Enum>
Strings names_of() {
  Strings names(names_in<Enum>.begin(), names_in<Enum>.end());
  std::erase(names, "unknown");
  return names;
}

template <NamedEnum Enum>
Enum parse_enum(std::string_view text) {
  return enum_named<Enum>(parse_choice(lowercase(text), names_of<Enum>())).value_or(Enum{});
}

}  // namespace rdmadoctor
