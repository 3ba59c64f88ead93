#include "cli/output/help.hpp"

#include "cli/parsing/command_line.hpp"
#include "report/formats/page.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t text_column = 24;

void write_item(Page& page, const std::string& term, std::string_view text) {
  page.put("  " + term);
  if (term.size() + 4 > text_column) {
    page.end_line();
  }
  page.pad_to(text_column).wrap(text, text_column);
}

void write_heading(Page& page, std::string_view heading) {
  page.blank();
  page.put(heading).end_line();
}

void write_options(Page& page, std::optional<Command> command) {
  write_heading(page, "Options, before or after the command:");
  for (const auto& option : documented_options()) {
    if (command ? option.applies_to(*command)
                : option.commands.empty() ||
                      contains(std::array{"--device", "--pid", "--root", "--from", "--redact"},
                               option.name)) {
      write_item(page, std::string(trim(option.name + " " + option.value)), option.help);
    }
  }
}

void write_program_help(Page& page) {
  page.wrap("rdmadoctor says why RDMA does not work, and how to fix it.", 0);
  write_heading(page, "Examples:");
  write_item(page, "rdmadoctor", "check this machine or container");
  write_item(page, "rdmadoctor --json", "the same, for a script or a bug report");
  write_item(page, "rdmadoctor rxe setup", "get RDMA without an adapter");
  write_item(page, "rdmadoctor serve", "on one machine, and on another:");
  write_item(page, "rdmadoctor peer HOST", "test the path between them");
  write_heading(page, "Commands:");
  for (const auto& definition : command_definitions()) {
    write_item(page, usage_of(definition), definition.question);
  }
  write_options(page, std::nullopt);
  page.blank();
  page.wrap("Exit status: 0 yes, 1 no, 2 bad usage or input, 3 could not finish.", 0);
  page.wrap("A command's own options: rdmadoctor COMMAND --help", 0);
}

void write_command_help(Page& page, const CommandDefinition& definition) {
  page.wrap(fmt::format("rdmadoctor {}: {}", usage_of(definition), definition.question), 0);
  write_heading(page, "Examples:");
  for (const auto& example : definition.examples) {
    const auto line = fmt::format("rdmadoctor {} {}", name_of(definition.command), example);
    page.pad_to(2).put(trim(line)).end_line();
  }
  write_options(page, definition.command);
}

}  // namespace

std::vector<OptionDefinition> documented_options() {
  auto options = option_definitions();
  options.push_back({"--help", "", "show examples and options"});
  options.push_back({"--version", "", "show the release"});
  return options;
}

std::string usage_of(const CommandDefinition& definition) {
  return std::string(trim(fmt::format("{} {}", name_of(definition.command), definition.argument)));
}

std::string help_text(std::optional<Command> command) {
  Page page({});
  if (const auto* definition =
          find_where(command_definitions(), [&](auto& it) { return it.command == command; })) {
    write_command_help(page, *definition);
  } else {
    write_program_help(page);
  }
  return page.take();
}

}  // namespace rdmadoctor
