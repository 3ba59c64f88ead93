#pragma once

#include <cstdint>

#include "probes/base/enums.hpp"
#include "probes/base/text.hpp"

namespace rdmadoctor {

// A warning matters only if the job misbehaves.
RDMADOCTOR_ENUM(MatchRole, error, warning, consequence, harmless);

struct MatchDetail {
  std::string name;
  std::string text;
  std::optional<std::int64_t> number;
  bool operator==(const MatchDetail&) const = default;
  RDMADOCTOR_FIELDS(name, text, number)
};

// These next commands need "rdmadoctor serve" at the other end, whose address replaces HOST.
inline constexpr std::string_view try_peer = "peer HOST";
inline constexpr std::string_view try_rsocket = "peer HOST --connect rsocket";

// A command line. JSON has only its text.
struct NextCommand : std::string {
  bool needs_server = false;
};

// One kind of error in another program's output, with the line and details of its first occurrence.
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
  NextCommand command;   // empty where rdmadoctor has nothing to add
  bool operator==(const Match&) const = default;
  RDMADOCTOR_FIELDS(id, source, role, line_number, text, count, meaning, details, causes,
                    other_causes, command)
};

}  // namespace rdmadoctor
