#pragma once

#include "cli/invocation.hpp"
#include "report/report.hpp"

namespace rdmadoctor {

// `check` and `loopback`, which differ only in what is planned.
Report run_check(const Invocation& invocation);
// `devices`, `container`, `link`, `gids` and `rxe`, which only look.
Report run_inspection(const Invocation& invocation);
Report run_rxe_change(const Invocation& invocation);
Report run_addrinfo(const Invocation& invocation);
Report run_explain(const Invocation& invocation);
Report run_serve(const Invocation& invocation);
Report run_peer(const Invocation& invocation);
Report run_mesh(const Invocation& invocation);

// From --token-file or the environment; empty if there is none.
std::string read_secret(const Invocation& invocation);

// Surveys the machine, then runs the loopback tests that the options call for.
Facts survey_and_test(const Options& options, Deadline deadline);

}  // namespace rdmadoctor
