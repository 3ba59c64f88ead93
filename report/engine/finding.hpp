#pragma once

#include "probes/base/fields.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {

// From the lowest up. Each is also a check.
enum class Layer {
  kernel,
  nodes,
  userspace,
  limits,
  link,
  addressing,
  environment,
  softroce,
  loopback,
  path
};
constexpr auto enum_names(Layer /*tag*/) {
  return std::array{"kernel",     "nodes",       "userspace", "limits",   "link",
                    "addressing", "environment", "softroce",  "loopback", "path"};
}

enum class Severity { info, warn, fail };
constexpr auto enum_names(Severity /*tag*/) {
  return std::array{"info", "warn", "fail"};
}

enum class Side { local, peer, path };
constexpr auto enum_names(Side /*tag*/) {
  return std::array{"local", "peer", "path"};
}

struct Fix {
  std::string where;
  std::string text;
  Strings commands;
  bool needs_root = false;
  Strings config;  // lines for the file that `text` names
  RDMADOCTOR_FIELDS(where, text, commands, needs_root, config)
};

using Fixes = std::vector<Fix>;

struct Finding {
  std::string id;
  Severity severity = Severity::info;
  Side side = Side::local;
  std::optional<std::string> host;
  Strings subjects;
  std::string summary;
  Strings evidence;
  Fixes fixes;
  bool ignored = false;
  RDMADOCTOR_FIELDS(id, severity, side, host, subjects, summary, evidence, fixes, ignored)
};

enum class CheckStatus { ok, warn, fail, skip };
constexpr auto enum_names(CheckStatus /*tag*/) {
  return std::array{"ok", "warn", "fail", "skip"};
}

struct Check {
  std::string id;
  CheckStatus status = CheckStatus::ok;
  std::string summary;
  std::string reason;  // for a skip
  RDMADOCTOR_FIELDS(id, status, summary, reason)
};

}  // namespace rdmadoctor
