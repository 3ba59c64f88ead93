#pragma once

// Heavy to compile: include it only where JSON is read or written.

#include <nlohmann/json.hpp>

#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "probes/base/fact.hpp"
#include "probes/base/ip.hpp"

namespace rdmadoctor {

using Json = nlohmann::ordered_json;

struct MalformedJson : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// For text from outside. Throws MalformedJson, also when it is too deep or too wide.
Json parse_bounded(std::string_view text, std::size_t deepest);

// jq and JavaScript hold every number as a double, which rounds the largest integer up to 2^64.
// Null for anything but a whole number in range.
Json as_integer(const Json& json);

// Valid JSON whatever the strings hold, and in ASCII, so that it is safe on a terminal too.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

class JsonWriter {
 public:
  // A sparse document leaves out what is absent or empty; a full one always has every field.
  enum class Style { sparse, full };
  explicit JsonWriter(Style style) : style_(style) {}

  template <class T>
    requires std::is_arithmetic_v<T>
  [[nodiscard]] Json write(T number) const {
    return number;
  }
  [[nodiscard]] static Json write(const std::string& text) { return text; }
  [[nodiscard]] static Json write(Guid guid) { return static_cast<std::uint64_t>(guid); }
  [[nodiscard]] static Json write(const Ip& ip) { return ip.text(); }
  template <NamedEnum T>
  [[nodiscard]] Json write(T value) const {
    return std::string(name_of(value));
  }
  template <class T>
  [[nodiscard]] Json write(const std::optional<T>& value) const {
    return value ? write(*value) : Json();
  }
  template <class T>
  [[nodiscard]] Json write(const Fact<T>& fact) const {
    return fact.error != 0 ? Json{{"unreadable", fact.error}} : write(fact.value);
  }
  template <class T>
  [[nodiscard]] Json write(const std::vector<T>& items) const {
    Json array = Json::array();
    for (const auto& item : items) {
      array.push_back(write(item));
    }
    return array;
  }
  template <class T>
  [[nodiscard]] Json write(const std::map<std::string, T>& items) const {
    Json object = Json::object();
    for (const auto& [key, item] : items) {
      object[key] = write(item);
    }
    return object;
  }
  template <Record T>
  [[nodiscard]] Json write(const T& record) const {
    Json object = Json::object();
    record.visit_fields([&](std::string_view names, const auto&... field) {
      object.get_ref<Json::object_t&>().reserve(sizeof...(field));
      (add(object, take_field_name(names), write(field), is_empty(field)), ...);
    });
    return object;
  }

 private:
  template <class T>
  static bool is_empty(const T& value) {
    if constexpr (requires { value.empty(); }) {
      return value.empty();
    }
    return false;
  }

  void add(Json& object, std::string_view name, Json value, bool empty) const {
    if (style_ == Style::full || !(empty || value.is_null())) {
      object.get_ref<Json::object_t&>().emplace_back(std::string(name), std::move(value));
    }
  }

  Style style_;
};

// Unknown fields are ignored, missing ones keep their defaults, and an unknown enum value reads as
// `unknown`. A wrong type or a number out of range throws MalformedJson.
struct JsonReader {
  static void read(const Json& json, bool& value) {
    expect(json.is_boolean(), "true or false");
    value = json.get<bool>();
  }
  template <std::integral T>
  static void read(const Json& number, T& value) {
    const Json json = as_integer(number);
    expect(json.is_number_unsigned()  ? std::in_range<T>(json.get<std::uint64_t>())
           : json.is_number_integer() ? std::in_range<T>(json.get<std::int64_t>())
                                      : false,
           "an integer in range");
    value = json.get<T>();
  }
  static void read(const Json& json, double& value) {
    expect(json.is_number(), "a number");
    value = json.get<double>();
  }
  static void read(const Json& json, std::string& value) { value = text_of(json); }
  static void read(const Json& json, Ip& value) {
    const auto ip = Ip::parse(text_of(json));
    expect(ip.has_value(), "an IP address");
    value = ip.value_or(Ip{});
  }
  template <NamedEnum T>
  static void read(const Json& json, T& value) {
    value = enum_named<T>(text_of(json)).value_or(T::unknown);
  }
  static void read(const Json& json, Guid& guid) {
    std::uint64_t number = 0;
    read(json, number);
    guid = Guid{number};
  }
  template <class T>
  static void read(const Json& json, std::optional<T>& value) {
    read(json, value.emplace());
  }
  template <class T>
  static void read(const Json& json, Fact<T>& fact) {
    if (json.is_object() && json.size() == 1 && json.contains("unreadable")) {
      read(json.front(), fact.error);
    } else {
      read(json, fact.value);
    }
  }
  template <class T>
  static void read(const Json& json, std::vector<T>& items) {
    expect(json.is_array(), "an array");
    for (const auto& item : json) {
      read(item, items.emplace_back());
    }
  }
  template <class T>
  static void read(const Json& json, std::map<std::string, T>& items) {
    expect(json.is_object(), "an object");
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
      read(item, items[key]);
    }
  }
  template <Record T>
  static void read(const Json& json, T& record) {
    expect(json.is_object(), "an object");
    record.visit_fields([&](std::string_view names, auto&... field) {
      (read_field(json, take_field_name(names), field), ...);
    });
  }

 private:
  static void expect(bool holds, const char* what) {
    if (!holds) {
      throw MalformedJson(std::string("expected ") + what);
    }
  }
  static const std::string& text_of(const Json& json) {
    expect(json.is_string(), "a string");
    return json.get_ref<const std::string&>();
  }
  static const Json* member(const Json& object, std::string_view name) {
    const auto found = object.find(std::string(name));
    return found == object.end() || found->is_null() ? nullptr : &*found;
  }
  template <class T>
  static void read_field(const Json& object, std::string_view name, T& field) {
    try {
      if (const Json* json = member(object, name)) {
        read(*json, field);
      }
    } catch (const MalformedJson& error) {
      throw MalformedJson(std::string(name) + ": " + error.what());
    }
  }
};

template <class T>
Json to_sparse_json(const T& value) {
  return JsonWriter(JsonWriter::Style::sparse).write(value);
}

template <class T>
Json to_full_json(const T& value) {
  return JsonWriter(JsonWriter::Style::full).write(value);
}

template <class T>
T from_json(const Json& json) {
  T value{};
  JsonReader::read(json, value);
  return value;
}

}  // namespace rdmadoctor
