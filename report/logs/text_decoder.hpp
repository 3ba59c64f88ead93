#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rdmadoctor {

std::string_view without_byte_order_mark(std::string_view bytes);

// Returns nothing if a surrogate lacks its other half.
std::optional<std::string> utf16_to_utf8(std::u16string_view units);

// Returns a file's text without its byte order mark. Only a file that is marked as UTF-16 is
// converted. Any other keeps its bytes, since it may be a secret.
std::string decode_text(std::string_view bytes);

}  // namespace rdmadoctor
