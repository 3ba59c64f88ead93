#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rdmadoctor {

// Turns a file's bytes, in any chunking, into UTF-8 without a byte order mark. UTF-16 of either
// order is told by its mark, or else by its zero bytes. Anything else passes through unchecked.
class TextDecoder {
 public:
  // The text that these bytes complete. It may point into them, and lasts until the next call.
  std::string_view decode(std::string_view bytes);
  // What was held back. Call it once, after the last bytes.
  std::string_view finish();

 private:
  enum class Encoding { undecided, utf8, utf16_little, utf16_big };

  std::string_view decode_opening();
  std::string_view decode_utf16(std::string_view bytes);
  void add_unit(char32_t unit);

  Encoding encoding_ = Encoding::undecided;
  std::string opening_;
  std::string text_;
  std::optional<unsigned char> half_unit_;
  char32_t high_surrogate_ = 0;
};

// The same for a whole file.
std::string decode_text(std::string_view bytes);

void append_utf8(std::string& text, char32_t code);

}  // namespace rdmadoctor
