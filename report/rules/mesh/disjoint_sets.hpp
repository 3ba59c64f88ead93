#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace rdmadoctor {

// Union-find. A set is known by its root, which is one of its members.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::uint32_t root(std::uint32_t member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
    return member;
  }

  // The lower root stays the root.
  void unite(std::uint32_t left, std::uint32_t right) {
    const auto one = root(left);
    const auto other = root(right);
    parents_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::vector<std::uint32_t> parents_;
};

}  // namespace rdmadoctor
