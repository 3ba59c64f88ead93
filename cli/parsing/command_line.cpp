#include "cli/parsing/command_line.hpp"

#include <CLI/CLI.hpp>

#include "cli/parsing/definitions.hpp"
#include "cli/parsing/values.hpp"
#include "report/engine/report.hpp"

namespace rdmadoctor {
namespace {

// CLI11 splits the line into options and words; what they mean is in the definitions.
class Parser {
 public:
  Parser() {
    app_.set_help_flag();
    app_.allow_extras();
    app_.add_flag("-h,--help", wants_help_);
    app_.add_flag("--version", wants_version_);
    for (const auto& definition : option_definitions()) {
      CLI::Option* option = definition.value.empty()
                                ? app_.add_flag(definition.name)->disable_flag_override()
                                : app_.add_option(definition.name)->expected(1);
      option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }
  }

  CommandLine parse(Strings arguments) {
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const bool has_value = at + 1 < arguments.size() && !arguments[at + 1].starts_with('-') &&
                             command_named(arguments[at + 1]) == nullptr;
      if (arguments[at] == "--color" && !has_value) {
        arguments[at] = "--color=always";
      }
    }
    std::ranges::reverse(arguments);
    keeping_first_error([&] { app_.parse(arguments); });
    std::optional<Command> command;
    keeping_first_error([&] { read_words(command); });
    for (const auto& definition : option_definitions()) {
      keeping_first_error([&] { apply(definition); });
    }
    keeping_first_error([&] { check_consistency(line_.invocation); });
    if (wants_help_) {
      line_.reply = help_text(command);
    } else if (wants_version_) {
      line_.reply = fmt::format("rdmadoctor {}\n", tool_version());
    }
    return line_;
  }

 private:
  template <class Step>
  void keeping_first_error(Step step) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      line_.error = line_.error.empty() ? error.what() : line_.error;
    }
  }

  [[nodiscard]] Command command() const { return line_.invocation.options.command; }

  [[nodiscard]] Strings valid_options() const {
    Strings names;
    for (const auto& definition : option_definitions()) {
      if (definition.applies_to(command())) {
        names.push_back(definition.name);
      }
    }
    return names;
  }

  static const CommandDefinition* command_named(const std::string& name) {
    return find_where(command_definitions(), [&](auto& it) { return name_of(it.command) == name; });
  }

  // Takes the command's one or two words from the front.
  static const CommandDefinition& take_command(Strings& words) {
    Strings names;
    for (const auto& definition : command_definitions()) {
      names.emplace_back(name_of(definition.command));
    }
    const bool two_words =
        words.size() > 1 && std::ranges::any_of(names, [&](const std::string& name) {
          return name.starts_with(words[0] + " ");
        });
    const auto name = two_words ? words[0] + " " + words[1] : words[0];
    const CommandDefinition* definition = command_named(name);
    if (definition == nullptr) {
      throw BadValue(fmt::format("'{}' is not a command{} Commands: {}", name,
                                 suggestion(name, names), join(names, ", ")));
    }
    words.erase(words.begin(), words.begin() + (two_words ? 2 : 1));
    return *definition;
  }

  void read_words(std::optional<Command>& named) {
    Strings words;
    Strings unknown;
    bool only_words = false;
    for (const auto& word : app_.remaining()) {
      if (word == "--" && !only_words) {
        only_words = true;
      } else {
        (!only_words && word.size() > 1 && word[0] == '-' ? unknown : words).push_back(word);
      }
    }
    if (!words.empty() && words[0] == "help") {
      wants_help_ = true;
      words.erase(words.begin());
    }
    // After an unknown option, the next word may be its value and not a command.
    const bool has_command =
        !words.empty() && (unknown.empty() || command_named(words[0]) != nullptr);
    const CommandDefinition& definition =
        has_command ? take_command(words) : command_definitions().front();
    line_.invocation.options.command = definition.command;
    line_.invocation.command_given = has_command;
    named = has_command ? std::optional(definition.command) : std::nullopt;
    if (!unknown.empty()) {
      const auto name = unknown[0].substr(0, unknown[0].find('='));
      throw BadValue(fmt::format("'{}' is not an option{} Options of {}: {}", name,
                                 suggestion(name, valid_options()), name_of(command()),
                                 join(valid_options(), " ")));
    }
    // A pasted line need not be quoted.
    read_argument(definition, definition.command == Command::explain && words.size() > 1
                                  ? Strings{join(words, " ")}
                                  : words);
  }

  void read_argument(const CommandDefinition& definition, const Strings& words) {
    const auto name = name_of(definition.command);
    const bool optional = definition.argument.starts_with('[');
    const std::size_t most = optional ? 1 : split(definition.argument, " ").size();
    if (words.size() > most) {
      throw BadValue(fmt::format("'{}' is not expected. Usage: rdmadoctor {} {}", words[most], name,
                                 most == 0 ? "[OPTIONS]" : definition.argument));
    }
    for (const auto& word : words) {
      definition.set_argument(line_.invocation, word);
    }
    // A saved report has the argument that it was made with.
    if (words.size() < most && !optional && app_.get_option("--from")->count() == 0) {
      throw BadValue(fmt::format("{0} needs its {1}, as in: rdmadoctor {0} {2}", name,
                                 definition.argument, definition.examples[0]));
    }
  }

  void apply(const OptionDefinition& definition) {
    for (const auto& value : app_.get_option(definition.name)->results()) {
      if (!definition.applies_to(command())) {
        Strings names;
        for (const Command each : definition.commands) {
          names.emplace_back(name_of(each));
        }
        throw BadValue(fmt::format("{} is not an option of {}, but of: {}", definition.name,
                                   name_of(command()), join(names, ", ")));
      }
      try {
        definition.set(line_.invocation, value);
      } catch (const BadValue& error) {
        throw BadValue(fmt::format("{}: {}", definition.name, error.what()));
      }
    }
  }

  CLI::App app_;
  CommandLine line_;
  bool wants_help_ = false;
  bool wants_version_ = false;
};

}  // namespace

CommandLine parse_command_line(Strings arguments) {
  return Parser().parse(std::move(arguments));
}

}  // namespace rdmadoctor
