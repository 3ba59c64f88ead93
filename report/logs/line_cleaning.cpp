#include "report/logs/line_cleaning.hpp"

#include "report/engine/words.hpp"
#include "report/logs/text_decoder.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t longest_excerpt = 400;
constexpr auto npos = std::string_view::npos;

// Editors and chat programs put these quotes, spaces and zero-width characters into pasted text.
constexpr auto typographic_characters =
    std::to_array<std::pair<std::string_view, std::string_view>>({
        {"\u2018", "'"},
        {"\u2019", "'"},
        {"\u201c", "\""},
        {"\u201d", "\""},
        {"\u00a0", " "},
        {"\u202f", " "},
        {"\u200b", ""},
        {"\ufeff", ""},
    });

constexpr auto may_start_markup = [] {
  std::array<bool, 256> table{};
  for (const unsigned char byte : {'\0', '\t', '\x1b', '\xc2', '\xe2', '\xef'}) {
    table[byte] = true;
  }
  return table;
}();

// Returns the message in Docker's {"log":"...","stream":...}, or else the whole line.
std::string_view unwrapped(std::string_view line) {
  constexpr std::string_view key = R"({"log":)";
  const auto quote = line.starts_with(key) ? line.find('"', key.size()) : npos;
  if (quote == npos) {
    return line;
  }
  line.remove_prefix(quote + 1);
  auto end = line.find('"');
  while (end != npos && end > 0 && (end - 1 - line.find_last_not_of('\\', end - 1)) % 2 == 1) {
    end = line.find('"', end + 1);
  }
  return line.substr(0, end);
}

// Appends what the escape at the start stands for, and returns its length.
std::size_t add_unescaped(std::string_view text, std::string& plain) {
  constexpr std::string_view letters = "nrt\"'/\\";
  constexpr std::string_view meanings = "\n\n \"'/\\";
  const char letter = text.size() > 1 ? text[1] : ' ';
  if (const auto index = letters.find(letter); index != npos) {
    plain += meanings[index];
    return 2;
  }
  const std::size_t digits = letter == 'u' ? 4 : letter == 'x' ? 2 : 0;
  if (digits > 0 && text.size() >= 2 + digits) {
    if (const auto code = parse_integer<std::uint16_t>(text.substr(2, digits), 16)) {
      plain += *code < 0x80 ? std::string(1, static_cast<char>(*code))
                            : utf16_to_utf8(std::u16string(1, *code)).value_or("\ufffd");
      return 2 + digits;
    }
  }
  plain += '\\';
  return 1;
}

void unescape(std::string_view line, std::string& plain) {
  for (auto at = line.find('\\'); at != npos; at = line.find('\\')) {
    plain += line.substr(0, at);
    line.remove_prefix(at + add_unescaped(line.substr(at), plain));
  }
  plain += line;
}

// Returns the length of the colour code or special character at the start of the text, and its
// replacement, which is one byte or none.
std::pair<std::size_t, std::string_view> markup_at(std::string_view text) {
  if (text.starts_with("\x1b[") || text.starts_with("\x1b(")) {
    const auto is_parameter = [](char letter) { return letter >= '0' && letter <= '?'; };
    const auto length = std::find_if_not(text.begin() + 2, text.end(), is_parameter) - text.begin();
    return {std::min(static_cast<std::size_t>(length) + 1, text.size()), ""};
  }
  if (static_cast<unsigned char>(text[0]) < ' ') {
    return {1, text[0] == '\t' ? " " : ""};
  }
  for (const auto& [special, usual] : typographic_characters) {
    if (text.size() > 1 && text[1] == special[1] && text.starts_with(special)) {
      return {special.size(), usual};
    }
  }
  return {1, text.substr(0, 1)};
}

}  // namespace

bool needs_cleaning(std::string_view line) {
  const auto has = [&](char byte) { return line.find(byte) != npos; };
  return has('\x1b') || has('\\') || has('\t') || has('\xc2') ||
         (has('\x80') && mentions(line, "\xe2\x80"));
}

void clean_line(std::string_view line, std::string& plain) {
  plain.clear();
  if (line.find('"') != npos || line.find('\'') != npos) {
    unescape(unwrapped(line), plain);
  } else {
    plain = line;
  }
  const std::string_view text = plain;
  char* kept = plain.data();
  for (std::size_t at = 0; at < text.size();) {
    if (!may_start_markup[static_cast<unsigned char>(text[at])]) {
      *kept++ = text[at++];
      continue;
    }
    const auto [length, usual] = markup_at(text.substr(at));
    if (!usual.empty()) {
      *kept++ = usual[0];
    }
    at += length;
  }
  plain.resize(static_cast<std::size_t>(kept - plain.data()));
}

std::string single_spaced(std::string_view line) {
  std::string text(trim(line));
  const auto both_spaces = [](char left, char right) { return left == ' ' && right == ' '; };
  text.erase(std::ranges::unique(text, both_spaces).begin(), text.end());
  return text;
}

std::string excerpt(std::string_view line, std::size_t position) {
  if (line.size() <= longest_excerpt) {
    return printable(line);
  }
  const auto start =
      std::min(position - std::min(position, longest_excerpt / 3), line.size() - longest_excerpt);
  return fmt::format("{}{}{}", start > 0 ? "..." : "",
                     printable(line.substr(start, longest_excerpt)),
                     start + longest_excerpt < line.size() ? "..." : "");
}

}  // namespace rdmadoctor
