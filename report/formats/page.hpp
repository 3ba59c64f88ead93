#pragma once

#include "probes/base/text.hpp"
#include "report/formats/formats.hpp"

namespace rdmadoctor {

enum class Ink { plain, bold, faint, green, yellow, red, cyan };

// Text for a terminal. Everything written is made printable here, so that no caller has to.
class Page {
 public:
  explicit Page(TextStyle style) : style_(style) {}

  [[nodiscard]] bool verbose() const { return style_.verbose; }
  [[nodiscard]] std::size_t width() const { return style_.width; }
  std::string take() { return std::move(text_); }

  // Adds an empty line, unless the page is empty or already ends in one.
  void blank();

  // Adds text to the current line.
  Page& put(std::string_view text, Ink ink = Ink::plain);
  Page& pad_to(std::size_t column);

  // Ends the line with words that wrap, and continue at column `hanging`.
  void wrap(std::string_view text, std::size_t hanging, Ink ink = Ink::plain);
  // Ends the line with a shell command, continued with backslashes so that it can still be pasted.
  void command(std::string_view text, std::size_t hanging);
  void end_line();

  // The first row is the heading. A column with nothing but "-" in it is left out.
  void table(const std::vector<Strings>& rows);

 private:
  TextStyle style_;
  std::string text_;
  std::size_t column_ = 0;
};

}  // namespace rdmadoctor
