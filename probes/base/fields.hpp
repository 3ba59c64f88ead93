#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>

// Lists a struct's members once, for every encoding. The names are the JSON keys, so renaming a
// member changes the format. Leaving a member out does not compile.
#define RDMADOCTOR_FIELDS(...)                     \
  void visit_fields(auto&& visit) {                \
    lists_every_field(*this);                      \
    visit(#__VA_ARGS__, __VA_ARGS__);              \
  }                                                \
  void visit_fields(auto&& visit) const {          \
    visit(#__VA_ARGS__, __VA_ARGS__);              \
  }                                                \
  static void lists_every_field(auto& record) {    \
    [[maybe_unused]] auto& [__VA_ARGS__] = record; \
  }                                                \
  using IsRecord = std::true_type;

namespace rdmadoctor {

// The next of the names that visit_fields passes.
inline std::string_view take_field_name(std::string_view& names) {
  const auto name = names.substr(0, names.find(','));
  names.remove_prefix(std::min(name.size() + 2, names.size()));
  return name;
}

template <class T>
concept Record = T::IsRecord::value;

// An enum whose values count from 0 and are spelled by an overload of enum_names.
template <class T>
concept NamedEnum = std::is_enum_v<T> && requires(T value) { enum_names(value); };

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  constexpr auto names = enum_names(Enum{});
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names[index] : "unknown";
}

template <NamedEnum Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  constexpr auto names = enum_names(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (name == names[index]) {
      return static_cast<Enum>(index);
    }
  }
  return std::nullopt;
}

// For enums numbered as the kernel numbers them, with 0 meaning unknown.
template <NamedEnum Enum>
constexpr Enum enum_numbered(std::size_t number) {
  return number < enum_names(Enum{}).size() ? static_cast<Enum>(number) : Enum{};
}

}  // namespace rdmadoctor
