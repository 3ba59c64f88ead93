#include "cli/commands/commands.hpp"

#include "cli/commands/saved.hpp"
#include "probes/system/wait.hpp"
#include "report/saved/redact.hpp"

namespace rdmadoctor {

CommandResult answer(Facts facts, const Invocation& invocation) {
  return {invocation.redact ? judge_redacted(std::move(facts), invocation.options)
                            : judge(std::move(facts), invocation.options)};
}

CommandResult run_command(const CommandLine& line) {
  const Invocation& invocation = line.invocation;
  const auto error = [&](ErrorCode code, std::string message) {
    Report report{&line.command->report.get(), invocation.options};
    if (invocation.redact) {
      Facts none;
      Aliases aliases;
      redact(none, report.options, aliases);
      message = aliases.text(message);
    }
    report.error = {code, std::move(message)};
    return CommandResult{std::move(report)};
  };
  if (!line.error.empty()) {
    return error(ErrorCode::usage, line.error);
  }
  try {
    return invocation.from.empty() ? line.command->run(invocation)
                                   : CommandResult{judge_saved_report(invocation)};
  } catch (const BadValue& bad) {
    return error(ErrorCode::usage, bad.what());
  } catch (const BadInput& bad) {
    return error(ErrorCode::input, bad.what());
  } catch (const Interrupted& interrupt) {
    return error(ErrorCode::interrupted, interrupt.what());
  } catch (const std::exception& other) {
    return error(ErrorCode::system, other.what());
  }
}

}  // namespace rdmadoctor
