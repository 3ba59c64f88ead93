#pragma once

#include "cli/parsing/mesh_launch.hpp"
#include "probes/base/text.hpp"
#include "probes/facts/options.hpp"
#include "probes/system/deadline.hpp"
#include "report/formats/formats.hpp"

namespace rdmadoctor {

enum class Color { automatic, always, never };
constexpr auto enum_names(Color /*tag*/) {
  return std::array{"auto", "always", "never"};
}

// The command line: what was asked, and how the answer is to be delivered.
struct Invocation {
  Options options;
  bool command_given = false;
  std::optional<int> pid;
  std::string root;
  std::string from;
  Strings compared;  // for `diff`
  bool redact = false;
  std::string topic;  // for `explain`
  std::string log_file;
  bool list_findings = false;
  std::string token_file;
  std::optional<Endpoint> bind;
  std::optional<std::uint16_t> port;
  bool once = false;
  std::optional<double> idle_timeout_s;
  MeshLaunch launch;
  Format format = Format::text;
  std::string output;
  Color color = Color::automatic;
  bool verbose = false;
  Deadline deadline = Deadline::never();
};

}  // namespace rdmadoctor
