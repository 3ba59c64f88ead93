#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "probes/system/result.hpp"

struct nl_sock;
struct nl_msg;

namespace rdmadoctor {

// The attributes of one message or nest. An attribute of the wrong size counts as absent.
class Attributes {
 public:
  explicit Attributes(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  [[nodiscard]] std::optional<T> number(int type) const {
    const auto payload = find(type);
    if (!payload || payload->size() != sizeof(T)) {
      return std::nullopt;
    }
    T value{};
    std::memcpy(&value, payload->data(), sizeof value);
    return value;
  }
  [[nodiscard]] std::optional<std::string> text(int type) const;
  [[nodiscard]] std::optional<std::string_view> find(int type) const;
  // The entries of a nested list.
  [[nodiscard]] std::vector<Attributes> entries(int type) const;

 private:
  std::string bytes_;
};

class NetlinkSocket {
 public:
  static Result<NetlinkSocket> open(int protocol);

  using Fill = std::function<void(nl_msg*)>;

  // The payload of each reply. Errors keep the kernel's errno, which libnl's own codes lose.
  Result<std::vector<std::string>> request(const char* name, int type, int flags, const Fill& fill);

  [[nodiscard]] nl_sock* get() const { return socket_.get(); }

 private:
  struct Free {
    void operator()(nl_sock* socket) const;
  };
  std::unique_ptr<nl_sock, Free> socket_;
};

}  // namespace rdmadoctor
