#include <csignal>

#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "cli/parsing/command_line.hpp"
#include "cli/parsing/values.hpp"
#include "probes/system/wait.hpp"

namespace rdmadoctor {
namespace {

constexpr int could_not_finish = 3;

Report dispatch(const Invocation& invocation) {
  if (!invocation.from.empty()) {
    return run_saved(invocation);
  }
  if (invocation.pid || !invocation.root.empty()) {
    return run_inspection(invocation);
  }
  switch (invocation.options.command) {
    case Command::diff:
      return run_diff(invocation);
    case Command::check:
    case Command::loopback:
      return run_check(invocation);
    case Command::rxe_setup:
    case Command::rxe_remove:
      return run_rxe_change(invocation);
    case Command::addrinfo:
      return run_addrinfo(invocation);
    case Command::explain:
      return run_explain(invocation);
    case Command::serve:
      return run_serve(invocation);
    case Command::mesh:
      return run_mesh(invocation);
    case Command::peer:
      return run_peer(invocation);
    default:
      return run_inspection(invocation);
  }
}

Report answer(CommandLine& line) {
  Invocation& invocation = line.invocation;
  const Options& options = invocation.options;
  if (const auto writable = check_output_path(invocation.output);
      !writable || !line.error.empty()) {
    // A mistyped command must not replace the last good report.
    invocation.output.clear();
    return error_report(options, ErrorCode::usage,
                        writable ? line.error : describe(writable.error()));
  }
  if (options.timeout_s) {
    invocation.deadline = Deadline::after_seconds(*options.timeout_s);
  }
  try {
    return dispatch(invocation);
  } catch (const BadValue& error) {
    return error_report(options, ErrorCode::usage, error.what());
  } catch (const BadInput& error) {
    return error_report(options, ErrorCode::input, error.what());
  } catch (const Interrupted& interrupt) {
    return error_report(options, ErrorCode::interrupted, interrupt.what());
  } catch (const std::exception& error) {
    return error_report(options, ErrorCode::system, error.what());
  }
}

int run(Strings arguments) {
  CommandLine line = parse_command_line(std::move(arguments));
  if (!line.reply.empty()) {
    require(deliver(line.reply, ""));
    return 0;
  }
  const Report report = line.invocation.redact ? redacted(answer(line)) : answer(line);
  const Invocation& invocation = line.invocation;
  if (!report.silent) {
    require(deliver(render(report, invocation.format, text_style(invocation)), invocation.output));
  }
  if (report.error) {
    print_message(report.error->message);
  }
  return report.exit_status();
}

}  // namespace
}  // namespace rdmadoctor

int main(int argc, char** argv) {
  using namespace rdmadoctor;
  guard_standard_streams();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // if the caller ignores it, workers could not be waited for
  defer_interrupts();
  try {
    return run({argv + std::min(argc, 1), argv + argc});
  } catch (const std::exception& error) {
    print_message(error.what());
    return could_not_finish;
  }
}
