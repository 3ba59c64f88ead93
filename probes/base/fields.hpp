#pragma once

#include <algorithm>
#include <cstddef>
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
    lists_every_field(*this);                      \
    visit(#__VA_ARGS__, __VA_ARGS__);              \
  }                                                \
  static void lists_every_field(auto& record) {    \
    [[maybe_unused]] auto& [__VA_ARGS__] = record; \
  }                                                \
  using IsRecord = std::true_type;

namespace rdmadoctor {

// Removes and returns the first name of a macro's argument list, such as "a, b, c".
constexpr std::string_view take_field_name(std::string_view& names) {
  const auto name = names.substr(0, names.find(','));
  names.remove_prefix(std::min(name.size() + 2, names.size()));
  return name;
}

template <class T>
concept Record = T::IsRecord::value;

}  // namespace rdmadoctor
