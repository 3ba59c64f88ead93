#pragma once

#include <optional>
#include <utility>

#include "probes/base/failure.hpp"
#include "probes/base/names.hpp"

namespace rdmadoctor {

// A value, absent, or unreadable with its errno. A file that is empty reads as ENODATA, and one
// whose content makes no sense as EBADMSG.
template <class T>
struct Fact {
  std::optional<T> value;
  int error = 0;

  Fact() = default;
  Fact(T known) : value(std::move(known)) {}  // NOLINT(*-explicit-*): a value is a fact
  template <class Base>
    requires std::derived_from<T, Base>
  Fact(Fact<Base> read)
      : value(std::move(read.value)), error(read.error) {}  // NOLINT(*-explicit-*)

  static Fact unreadable(int errno_value) {
    Fact fact;
    fact.error = errno_value;
    return fact;
  }

  [[nodiscard]] bool known() const { return value.has_value(); }
  [[nodiscard]] bool is(const T& expected) const { return value == expected; }
  [[nodiscard]] T value_or(T fallback) const { return value.value_or(std::move(fallback)); }
  const T& operator*() const { return value.value(); }
  const T* operator->() const { return &value.value(); }
};

}  // namespace rdmadoctor
