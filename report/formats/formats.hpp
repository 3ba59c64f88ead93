#pragma once

#include <string>

#include "probes/base/enums.hpp"

namespace rdmadoctor {

struct Report;

RDMADOCTOR_ENUM(Format, text, json, junit, prometheus);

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
