#include "report/logs/text_decoder.hpp"

#include <nlohmann/json.hpp>

#include "probes/base/text.hpp"

namespace rdmadoctor {

std::string_view without_byte_order_mark(std::string_view bytes) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  return bytes.substr(is_utf16 ? 2 : bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

// JSON's \u escapes are UTF-16, so its parser converts them. The standard <codecvt> is deprecated.
std::optional<std::string> utf16_to_utf8(std::u16string_view units) {
  std::string escapes;
  for (const unsigned unit : units) {
    escapes += fmt::format("\\u{:04x}", unit);
  }
  const auto text = nlohmann::json::parse('"' + escapes + '"', nullptr, false);
  return text.is_string() ? std::optional(text.get<std::string>()) : std::nullopt;
}

std::string decode_text(std::string_view bytes) {
  const auto text = without_byte_order_mark(bytes);
  if (bytes.size() - text.size() != 2) {
    return std::string(text);
  }
  const std::size_t high = bytes.starts_with('\xff') ? 1 : 0;
  std::u16string units;
  for (std::size_t at = 0; at + 1 < text.size(); at += 2) {
    units += static_cast<char16_t>((text[at + high] & 0xff) << 8 | (text[at + 1 - high] & 0xff));
  }
  return utf16_to_utf8(units).value_or(std::string(bytes));
}

}  // namespace rdmadoctor
