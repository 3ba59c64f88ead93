#pragma once

#include "report/engine/finding.hpp"

namespace rdmadoctor {

struct ComparedReport {
  std::string file;
  std::string host;
  std::string command;
  std::string status;
  std::string verdict;
  RDMADOCTOR_FIELDS(file, host, command, status, verdict)
};

struct Difference {
  std::string what;
  Strings subjects;
  std::string a;
  std::string b;
  bool matters = false;  // it can decide whether RDMA works, or how fast
  RDMADOCTOR_FIELDS(what, subjects, a, b, matters)
};

struct Comparison {
  std::vector<ComparedReport> compared;
  std::vector<Difference> differences;  // those that matter come first
};

}  // namespace rdmadoctor
