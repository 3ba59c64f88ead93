#include "report/formats/formats.hpp"

namespace rdmadoctor {

std::string render(const Report& report, Format format, TextStyle style) {
  switch (format) {
    case Format::json:
      return render_json(report);
    case Format::junit:
      return render_junit(report);
    case Format::prometheus:
      return render_prometheus(report);
    case Format::text:
      break;
  }
  return render_text(report, style);
}

}  // namespace rdmadoctor
