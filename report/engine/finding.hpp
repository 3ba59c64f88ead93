#pragma once

#include "probes/base/enums.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {

// From the lowest up. Each is also a check.
RDMADOCTOR_ENUM(Layer, kernel, nodes, userspace, limits, link, addressing, environment, softroce,
                loopback, path);

RDMADOCTOR_ENUM(Severity, info, warn, fail);

RDMADOCTOR_ENUM(Side, local, peer, path);

struct FindingKind {
  std::string_view id;
  Layer layer;
  std::string_view title;
  std::string_view cause;
  std::string_view remedy;
};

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

RDMADOCTOR_ENUM(CheckStatus, ok, warn, fail, skip);

struct Check {
  std::string id;
  CheckStatus status = CheckStatus::ok;
  std::string summary;
  std::string reason;  // for a skip
  RDMADOCTOR_FIELDS(id, status, summary, reason)
};

}  // namespace rdmadoctor
