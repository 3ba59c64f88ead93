#pragma once

#include <array>
#include <optional>

#include "probes/base/fields.hpp"

// Defines an enum whose values are spelled in JSON and in messages as they are here. Comparing them
// by order does not compile, so a value can be added anywhere without changing any logic. An enum
// that is read from JSON starts with `unknown`, which stands for the values of later releases.
#define RDMADOCTOR_ENUM(Name, ...)                                                                 \
  enum class Name { __VA_ARGS__ };                                                                 \
  [[maybe_unused]] constexpr auto enum_names(Name /*tag*/) {                                       \
    return split_names<std::ranges::count(std::string_view(#__VA_ARGS__), ',') + 1>(#__VA_ARGS__); \
  }                                                                                                \
  bool operator<(Name, Name) = delete;                                                             \
  bool operator<=(Name, Name) = delete;                                                            \
  bool operator>(Name, Name) = delete;                                                             \
  bool operator>=(Name, Name) = delete

namespace rdmadoctor {

template <std::size_t Count>
constexpr auto split_names(std::string_view list) {
  std::array<std::string_view, Count> names;
  std::ranges::generate(names, [&] { return take_field_name(list); });
  return names;
}

template <class T>
concept NamedEnum = std::is_enum_v<T> && requires(T value) { enum_names(value); };

template <NamedEnum Enum>
constexpr auto names_in = enum_names(Enum{});

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_in<Enum>.at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  const auto index = std::ranges::find(names_in<Enum>, name) - names_in<Enum>.begin();
  return index < std::ssize(names_in<Enum>) ? std::optional(static_cast<Enum>(index))
                                            : std::nullopt;
}

// For the few enums that list their values as the kernel numbers them.
template <NamedEnum Enum>
constexpr Enum enum_numbered(std::size_t number) {
  return number < names_in<Enum>.size() ? static_cast<Enum>(number) : Enum::unknown;
}

}  // namespace rdmadoctor
