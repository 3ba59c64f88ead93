#include "report/formats/formats.hpp"

namespace rdmadoctor {

std::string render(const Report& report, Format format, TextStyle style) {
  return format == Format::json ? render_json(report) : render_text(report, style);
}

}  // namespace rdmadoctor
