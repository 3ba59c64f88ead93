#pragma once

#include <functional>

#include "cli/parsing/invocation.hpp"
#include "report/engine/report.hpp"

namespace rdmadoctor {

// `check` and `loopback`, which differ only in what is planned.
Report run_check(const Invocation& invocation);
// `devices`, `container`, `link`, `gids` and `rxe`, which only look; and `check` from a distance.
Report run_inspection(const Invocation& invocation);
Report run_rxe_change(const Invocation& invocation);
Report run_addrinfo(const Invocation& invocation);
Report run_explain(const Invocation& invocation);
Report run_serve(const Invocation& invocation);
Report run_peer(const Invocation& invocation);
Report run_mesh(const Invocation& invocation);

// Any command with --from.
Report run_saved(const Invocation& invocation);
Report run_diff(const Invocation& invocation);

// The same report, with aliases for what identifies its machines.
Report redacted(Report report);

// Throws BadInput if the file cannot be read.
void read_named_input(const std::string& path, Deadline deadline,
                      const std::function<bool(std::string_view)>& take);

// From --token-file or the environment; empty if there is none.
std::string read_secret(const Invocation& invocation);

// Surveys the machine, then runs the loopback tests that the options call for.
Facts survey_and_test(const Options& options, Deadline deadline);

}  // namespace rdmadoctor
