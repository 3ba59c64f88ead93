#pragma once

#include <cstdint>

#include "probes/base/enums.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {

// In the order in which they deserve attention. A warning matters only if the job misbehaves.
RDMADOCTOR_ENUM(MatchRole, error, warning, consequence, harmless);

struct MatchDetail {
  std::string name;
  std::string text;
  std::optional<std::int64_t> number;
  bool operator==(const MatchDetail&) const = default;
  RDMADOCTOR_FIELDS(name, text, number)
};

// One kind of error in another program's output. The line and the details are its first one's.
struct Match {
  std::string id;
  std::string source;
  MatchRole role = MatchRole::error;
  std::uint64_t line_number = 0;
  std::string text;
  std::uint64_t count = 1;
  std::string meaning;
  std::vector<MatchDetail> details;
  Strings causes;        // finding ids, likeliest first
  Strings other_causes;  // in words: those that no finding covers
  std::string command;   // empty where rdmadoctor has nothing to add
  bool operator==(const Match&) const = default;
  RDMADOCTOR_FIELDS(id, source, role, line_number, text, count, meaning, details, causes,
                    other_causes, command)
};

}  // namespace rdmadoctor
