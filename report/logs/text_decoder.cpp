#include "report/logs/text_decoder.hpp"

#include <utility>

namespace rdmadoctor {
namespace {

constexpr std::size_t opening_bytes = 512;
constexpr char32_t replacement = 0xfffd;

std::size_t zeros_at_every_other(std::string_view bytes, std::size_t first) {
  std::size_t zeros = 0;
  for (std::size_t at = first; at < bytes.size(); at += 2) {
    zeros += bytes[at] == 0 ? 1 : 0;
  }
  return zeros;
}

// A log that was truncated while open begins with zeros on both sides, and is not UTF-16.
bool has_high_bytes_at(std::string_view bytes, std::size_t side) {
  const auto zeros = zeros_at_every_other(bytes, side);
  return zeros * 8 > bytes.size() && zeros > 4 * zeros_at_every_other(bytes, 1 - side);
}

}  // namespace

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  unsigned following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xff80U >> following) | (code >> (6 * following)));
  while (following-- > 0) {
    text += static_cast<char>(0x80U | ((code >> (6 * following)) & 0x3fU));
  }
}

std::string_view TextDecoder::decode(std::string_view bytes) {
  if (encoding_ == Encoding::undecided) {
    opening_ += bytes;
    return opening_.size() < opening_bytes ? std::string_view() : decode_opening();
  }
  return encoding_ == Encoding::utf8 ? bytes : decode_utf16(bytes);
}

std::string_view TextDecoder::finish() {
  if (encoding_ != Encoding::undecided) {
    text_.clear();
  } else if (const auto text = decode_opening(); encoding_ == Encoding::utf8) {
    return text;
  }
  if (half_unit_ || high_surrogate_ != 0) {
    append_utf8(text_, replacement);
  }
  return text_;
}

std::string_view TextDecoder::decode_opening() {
  const std::string_view bytes = opening_;
  const auto sample = bytes.substr(0, opening_bytes);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    encoding_ = bytes.starts_with('\xff') ? Encoding::utf16_little : Encoding::utf16_big;
    return decode_utf16(bytes.substr(2));
  }
  if (has_high_bytes_at(sample, 0) || has_high_bytes_at(sample, 1)) {
    encoding_ = has_high_bytes_at(sample, 1) ? Encoding::utf16_little : Encoding::utf16_big;
    return decode_utf16(bytes);
  }
  encoding_ = Encoding::utf8;
  return bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string_view TextDecoder::decode_utf16(std::string_view bytes) {
  text_.clear();
  for (const unsigned char byte : bytes) {
    if (!half_unit_) {
      half_unit_ = byte;
      continue;
    }
    const char32_t first = *std::exchange(half_unit_, std::nullopt);
    const char32_t second = byte;
    add_unit(encoding_ == Encoding::utf16_big ? first << 8U | second : second << 8U | first);
  }
  return text_;
}

void TextDecoder::add_unit(char32_t unit) {
  const bool is_low = (unit & 0xfc00U) == 0xdc00;
  if (const char32_t high = std::exchange(high_surrogate_, 0); high != 0) {
    append_utf8(text_, is_low ? 0x10000 + ((high & 0x3ffU) << 10U) + (unit & 0x3ffU) : replacement);
    if (is_low) {
      return;
    }
  }
  if ((unit & 0xfc00U) == 0xd800) {
    high_surrogate_ = unit;
  } else {
    append_utf8(text_, is_low ? replacement : unit);
  }
}

std::string decode_text(std::string_view bytes) {
  TextDecoder decoder;
  std::string text(decoder.decode(bytes));
  text += decoder.finish();
  return text;
}

}  // namespace rdmadoctor
