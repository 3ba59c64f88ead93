#pragma once

#include <string>

#include "probes/base/fields.hpp"

namespace rdmadoctor {

struct Report;

enum class Format { text, json, junit, prometheus };
constexpr auto enum_names(Format /*tag*/) {
  return std::array{"text", "json", "junit", "prometheus"};
}

struct TextStyle {
  std::size_t width = 80;
  bool color = false;
  bool verbose = false;
};

std::string render(const Report& report, Format format, TextStyle style);

std::string render_text(const Report& report, TextStyle style);
std::string render_json(const Report& report);
std::string render_junit(const Report& report);
std::string render_prometheus(const Report& report);

}  // namespace rdmadoctor
