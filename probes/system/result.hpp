#pragma once

#include <tl/expected.hpp>

#include <cerrno>
#include <stdexcept>

#include "probes/base/fact.hpp"

namespace rdmadoctor {

template <class T = void>
using Result = tl::expected<T, Failure>;

inline tl::unexpected<Failure> failed(Step call, int error, std::string detail = {}) {
  return tl::make_unexpected(Failure{std::move(call), error, std::move(detail)});
}

// Ends a sequence of calls at its first failure. attempt() catches it, and returns the Failure.
class CallFailed : public std::runtime_error {
 public:
  explicit CallFailed(Failure failure)
      : std::runtime_error(describe(failure)), failure_(std::move(failure)) {}
  CallFailed(Step call, int error, std::string detail = {})
      : CallFailed(Failure{std::move(call), error, std::move(detail)}) {}

  [[nodiscard]] const Failure& failure() const { return failure_; }

 private:
  Failure failure_;
};

// For calls that return null and set errno. `call` becomes a Step only on failure, so that success
// costs one comparison.
template <std::convertible_to<Step> Name, class T>
T* require(const Name& call, T* pointer) {
  if (pointer == nullptr) {
    throw CallFailed(call, errno);
  }
  return pointer;
}

// For calls that return 0, or else an errno or -1 with errno set; verbs has both kinds.
template <std::convertible_to<Step> Name>
void require(const Name& call, int status) {
  if (status != 0) {
    throw CallFailed(call, status > 0 ? status : errno);
  }
}

template <class T>
T require(Result<T> result) {
  if (!result) {
    throw CallFailed(result.error());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

template <class Steps>
std::optional<Failure> attempt(Steps&& steps) {
  try {
    std::forward<Steps>(steps)();
    return std::nullopt;
  } catch (const CallFailed& error) {
    return error.failure();
  }
}

}  // namespace rdmadoctor
