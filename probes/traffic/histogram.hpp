#pragma once

#include <bit>

#include "probes/facts/traffic.hpp"

namespace rdmadoctor {

// Any number of samples in fixed memory. Percentiles are within 0.4% of the true sample; the
// minimum, maximum and mean are exact.
class Histogram {
 public:
  void add(std::uint64_t nanoseconds) {
    ++buckets_[bucket_of(std::min(nanoseconds, longest))];
    ++count_;
    sum_ += nanoseconds;
    min_ = std::min(min_, nanoseconds);
    max_ = std::max(max_, nanoseconds);
  }

  [[nodiscard]] std::optional<RoundTrips> summary() const;

 private:
  static constexpr unsigned precision_bits = 7;
  static constexpr unsigned range_bits = 37;
  static constexpr std::uint64_t longest = (std::uint64_t{1} << range_bits) - 1;

  static std::size_t bucket_of(std::uint64_t value) {
    const auto shift = std::bit_width(value >> (precision_bits + 1));
    return (std::size_t{1} << precision_bits) * shift + (value >> shift);
  }
  static std::uint64_t floor_of(std::size_t bucket);
  [[nodiscard]] std::uint64_t percentile(std::uint64_t per_mille) const;

  std::array<std::uint64_t, (range_bits - precision_bits + 1) << precision_bits> buckets_{};
  std::uint64_t count_ = 0;
  std::uint64_t sum_ = 0;
  std::uint64_t min_ = ~std::uint64_t{0};
  std::uint64_t max_ = 0;
};

}  // namespace rdmadoctor
