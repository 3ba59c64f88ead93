#pragma once

#include "probes/facts/facts.hpp"

namespace rdmadoctor {

// Gives every optional a value and every list and map an entry, at any depth, and sets every string
// to `text`. A field that is added to the facts is covered without a change here.
struct FieldFiller {
  std::string text;

  void fill(std::string& value) const { value = text; }
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Ip>
  void fill(T& /*value*/) const {}
  template <class T>
  void fill(std::optional<T>& value) const {
    fill(value.emplace());
  }
  template <class T>
  void fill(Fact<T>& fact) const {
    fill(fact.value);
  }
  template <class T>
  void fill(std::vector<T>& items) const {
    fill(items.emplace_back());
  }
  template <class T>
  void fill(std::map<std::string, T>& items) const {
    fill(items[text]);
  }
  template <Record T>
  void fill(T& record) const {
    record.visit_fields([this](std::string_view, auto&... member) { (this->fill(member), ...); });
  }
};

template <class T>
T with_every_field(std::string text) {
  T value;
  FieldFiller{std::move(text)}.fill(value);
  return value;
}

}  // namespace rdmadoctor
