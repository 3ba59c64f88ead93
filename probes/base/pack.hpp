#pragma once

#include <cstring>
#include <map>
#include <stdexcept>
#include <vector>

#include "probes/base/fact.hpp"
#include "probes/base/ip.hpp"

// The encoding between a process and its own workers: quick, and exact for names that are not
// UTF-8. It is never stored or sent to another machine.
namespace rdmadoctor {

template <class T>
concept PlainBytes = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Ip>;

class Packer {
 public:
  std::string take() { return std::move(bytes_); }

  template <PlainBytes T>
  void put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) {
      put(*value);
    }
  }
  template <class T>
  void put(const Fact<T>& fact) {
    put(fact.value);
    put(fact.error);
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const auto& item : items) {
      put(item);
    }
  }
  template <class T>
  void put(const std::map<std::string, T>& items) {
    put(items.size());
    for (const auto& [key, item] : items) {
      put(key);
      put(item);
    }
  }
  template <Record T>
  void put(const T& record) {
    record.visit_fields([this](const char*, const auto&... field) { (this->put(field), ...); });
  }

 private:
  std::string bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <PlainBytes T>
  void get(T& value) {
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
  }
  void get(std::string& text) { text = take(next<std::size_t>()); }
  template <class T>
  void get(std::optional<T>& value) {
    value.reset();
    if (next<bool>()) {
      get(value.emplace());
    }
  }
  template <class T>
  void get(Fact<T>& fact) {
    get(fact.value);
    get(fact.error);
  }
  template <class T>
  void get(std::vector<T>& items) {
    for (auto left = next<std::size_t>(); left > 0; --left) {
      get(items.emplace_back());
    }
  }
  template <class T>
  void get(std::map<std::string, T>& items) {
    for (auto left = next<std::size_t>(); left > 0; --left) {
      get(items[next<std::string>()]);
    }
  }
  template <Record T>
  void get(T& record) {
    record.visit_fields([this](const char*, auto&... field) { (this->get(field), ...); });
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) {
      throw std::runtime_error("a worker's answer was cut short");
    }
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

template <class T>
std::string pack(const T& value) {
  Packer packer;
  packer.put(value);
  return packer.take();
}

template <class T>
T unpack(std::string_view bytes) {
  return Unpacker(bytes).next<T>();
}

}  // namespace rdmadoctor
