#include <utility>

#include "report/formats/text.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t detail_column = 11;
constexpr std::size_t most_in_brief = 8;

Page& label(Page& page, std::string_view name) {
  return page.put("  ").put(name, Ink::faint).pad_to(detail_column);
}

void write_heading(Page& page, const Match& match) {
  const Ink ink = match.role == MatchRole::error      ? Ink::red
                  : match.role == MatchRole::warning  ? Ink::yellow
                  : match.role == MatchRole::harmless ? Ink::green
                                                      : Ink::faint;
  page.put(name_of(match.role), ink).put(" ");
  page.wrap(fmt::format("from {}, line {}{}", match.source, match.line_number,
                        match.count > 1 ? fmt::format(", {} times in all", match.count) : ""),
            2, Ink::bold);
}

// Page::wrap leaves a long word whole, and logs have long words.
std::string with_breaks(std::string_view text, std::size_t width) {
  std::string broken;
  std::size_t word = 0;
  for (const char letter : text) {
    const bool starts_character = (static_cast<unsigned char>(letter) & 0xc0U) != 0x80;
    word = letter == ' ' ? 0 : word + (starts_character ? 1 : 0);
    if (word > width) {
      broken += ' ';
      word = 1;
    }
    broken += letter;
  }
  return broken;
}

void write_details(Page& page, const Match& match) {
  const Strings parts = texts_of(
      match.details, [](auto& it) { return join(split(it.name, "_"), " ") + ": " + it.text; });
  if (!parts.empty()) {
    label(page, "decoded").wrap(join(parts, "; "), detail_column);
  }
}

void write_causes(Page& page, const Match& match) {
  std::string_view name = "causes";
  for (const auto& id : match.causes) {
    const auto* entry = find_kind(id);
    label(page, std::exchange(name, ""))
        .wrap(entry != nullptr ? fmt::format("{}: {}", id, entry->title) : id, detail_column + 2);
  }
  name = match.causes.empty() ? "causes" : "or";
  for (const auto& words : match.other_causes) {
    label(page, std::exchange(name, "")).wrap(words, detail_column + 2);
  }
}

void write_in_full(Page& page, const Match& match) {
  write_heading(page, match);
  const auto room = std::max(page.width(), 2 * detail_column) - detail_column;
  label(page, "says").wrap(with_breaks(match.text, room), detail_column, Ink::faint);
  write_details(page, match);
  label(page, "means").wrap(match.meaning, detail_column);
  write_causes(page, match);
  if (!match.command.empty()) {
    label(page, "run").command(match.command, detail_column + 2);
    page.pad_to(detail_column)
        .wrap(match.command.needs_server
                  ? "where the job ran, with \"rdmadoctor serve\" at the other end"
                  : "where the job ran: in its container, with its limits",
              detail_column);
  }
}

void write_in_brief(Page& page, const Match& match) {
  write_heading(page, match);
  const auto code = match.details.empty() ? "" : match.details[0].text + ": ";
  page.put("  ").wrap(code + match.meaning, 2);
}

}  // namespace

void write_matches(Page& page, const std::vector<Match>& matches) {
  if (matches.empty()) {
    page.wrap("No RDMA error that rdmadoctor knows is in this text.", 0, Ink::bold);
    page.wrap(
        "That does not show that RDMA works: run rdmadoctor where the job ran. "
        "NCCL_DEBUG=INFO, UCX_LOG_LEVEL=info or FI_LOG_LEVEL=warn makes a job say more.",
        0);
    return;
  }
  const auto shown = page.verbose() ? matches.size() : std::min(matches.size(), 1 + most_in_brief);
  for (std::size_t index = 0; index < shown; ++index) {
    page.blank();
    (index == 0 || page.verbose() ? write_in_full : write_in_brief)(page, matches[index]);
  }
  if (!page.verbose() && matches.size() > 1) {
    const auto more =
        shown < matches.size() ? fmt::format("There are {} more. ", matches.size() - shown) : "";
    page.blank();
    page.wrap(more + "--verbose shows each in full.", 0);
  }
}

}  // namespace rdmadoctor
