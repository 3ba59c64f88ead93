#pragma once

#include <optional>
#include <string>
#include <utility>

#include "probes/base/fields.hpp"

namespace rdmadoctor {

// A value, absent, or unreadable with its errno. A file that is empty reads as ENODATA, and one
// whose content makes no sense as EBADMSG.
template <class T>
struct Fact {
  std::optional<T> value;
  int error = 0;

  Fact() = default;
  Fact(T known) : value(std::move(known)) {}  // NOLINT(*-explicit-*): a value is a fact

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

// An attempt that did not work.
struct Failure {
  std::string call;
  int error = 0;
  std::string detail;
  RDMADOCTOR_FIELDS(call, error, detail)
};

// "ibv_reg_mr: ENOMEM (Cannot allocate memory)"
std::string describe(const Failure& failure);
std::string errno_name(int error);
std::string errno_text(int error);

enum class IncidentKind { timeout, crash, out_of_time, abandoned, device_removed };
constexpr auto enum_names(IncidentKind /*tag*/) {
  return std::array{"timeout", "crash", "out_of_time", "abandoned", "device_removed"};
}

// A worker process that gave no answer. `out_of_time` is the whole run's limit, not the step's;
// `abandoned` work was not tried, because the same driver had hung repeatedly.
struct Incident {
  IncidentKind kind = IncidentKind::timeout;
  std::string subject;
  std::string step;
  std::string detail;
  std::string output;
  RDMADOCTOR_FIELDS(kind, subject, step, detail, output)
};

}  // namespace rdmadoctor
