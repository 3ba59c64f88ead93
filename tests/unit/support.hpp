#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <random>

#include "probes/system/file_tree.hpp"
#include "report/engine/report.hpp"

namespace rdmadoctor {

Ip ip(std::string_view text);

// A RoCE adapter that works, on its own subnet: mlx5_N on ethN, 10.0.N.1.
void add_roce_device(Machine& machine, int number);
void add_infiniband_device(Machine& machine, int number);
Machine healthy_machine();

Netdev& netdev(Machine& machine, std::string_view name);
void withhold_node(Device& device);
TestRecord passed_test(TestKind kind, const std::string& device = "mlx5_0");

// "fail node.missing, info link.down"
std::string findings_of(const Report& report);
std::string findings_of(const Machine& machine, const Options& options = {});

inline const std::string golden_directory = SOURCE_DIRECTORY "/tests/unit/golden/";
// With RDMADOCTOR_REWRITE_GOLDEN set, it first writes the file, for `git diff` to show the change.
void check_golden(const std::string& file, const std::string& text);

// A directory with these files, gone with the object. A content of "-> TARGET" makes a link.
class TemporaryTree {
 public:
  explicit TemporaryTree(const std::map<std::string, std::string>& files);
  TemporaryTree(const TemporaryTree&) = delete;
  TemporaryTree& operator=(const TemporaryTree&) = delete;
  ~TemporaryTree();

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] FileTree files() const { return FileTree(root_); }

 private:
  std::string root_;
};

// Seeded, so that a failure repeats.
class Dice {
 public:
  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }
  std::string text(std::string_view alphabet, std::size_t longest);
  std::string bytes(std::size_t longest);

 private:
  std::mt19937_64 engine_{20261225};
};

}  // namespace rdmadoctor
