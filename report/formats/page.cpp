#include "report/formats/page.hpp"

#include <utility>

#include "report/engine/words.hpp"

namespace rdmadoctor {
namespace {

std::size_t columns_of(std::string_view text) {
  const auto shown = printable(text);
  return static_cast<std::size_t>(
      std::ranges::count_if(shown, [](unsigned char byte) { return (byte & 0xc0U) != 0x80; }));
}

// Split at spaces outside quotes, keeping an option with its value.
Strings command_pieces(std::string_view command) {
  Strings pieces{""};
  char quote = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char letter = command[at];
    const bool follows_option = pieces.back().starts_with("--") && !mentions(pieces.back(), " ");
    if (letter == ' ' && quote == 0 && (!follows_option || command.substr(at).starts_with(" -"))) {
      pieces.emplace_back();
      continue;
    }
    pieces.back() += letter;
    if (quote == 0 && letter == '\\' && at + 1 < command.size()) {
      pieces.back() += command[++at];
    } else if (quote == 0 && (letter == '\'' || letter == '"')) {
      quote = letter;
    } else if (letter == quote) {
      quote = 0;
    }
  }
  return pieces;
}

}  // namespace

void Page::blank() {
  if (!text_.empty() && !text_.ends_with("\n\n")) {
    text_ += '\n';
  }
}

Page& Page::put(std::string_view text, Ink ink) {
  constexpr std::array codes{"", "1", "2", "32", "33", "1;31", "36"};
  const auto shown = printable(text);
  text_ += style_.color && ink != Ink::plain
               ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(ink)), shown)
               : shown;
  column_ += columns_of(text);
  return *this;
}

Page& Page::pad_to(std::size_t column) {
  return put(std::string(column - std::min(column, column_), ' '));
}

void Page::end_line() {
  text_.erase(text_.find_last_not_of(' ') + 1);
  text_ += '\n';
  column_ = 0;
}

void Page::wrap(std::string_view text, std::size_t hanging, Ink ink) {
  std::string line;
  for (const auto& word : split(text, " ")) {
    if (!line.empty() && column_ + columns_of(line) + 1 + columns_of(word) > width()) {
      put(std::exchange(line, {}), ink).end_line();
      pad_to(hanging);
    }
    line += line.empty() ? word : " " + word;
  }
  put(line, ink).end_line();
}

void Page::command(std::string_view text, std::size_t hanging) {
  const auto pieces = command_pieces(text);
  std::string line;
  for (const auto& piece : pieces) {
    const std::size_t for_backslash = &piece == &pieces.back() ? 0 : 2;
    if (!line.empty() &&
        column_ + columns_of(line) + 1 + columns_of(piece) + for_backslash > width()) {
      put(std::exchange(line, {}) + " \\", Ink::cyan).end_line();
      pad_to(hanging);
    }
    line += line.empty() ? piece : " " + piece;
  }
  put(line, Ink::cyan).end_line();
}

void Page::table(const std::vector<Strings>& rows) {
  if (rows.size() < 2) {
    return;
  }
  std::vector<std::size_t> widths(rows[0].size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    const auto filled = [&](const Strings& row) {
      return row[column] != "-" && !row[column].empty();
    };
    for (const auto& row :
         std::any_of(rows.begin() + 1, rows.end(), filled) ? rows : std::vector<Strings>()) {
      widths[column] = std::max(widths[column], columns_of(row[column]) + 2);
    }
  }
  blank();
  for (const auto& row : rows) {
    std::size_t start = 2;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] > 0) {
        pad_to(start).put(row[column], &row == rows.data() ? Ink::faint : Ink::plain);
        start += widths[column];
      }
    }
    end_line();
  }
  blank();
}

}  // namespace rdmadoctor
