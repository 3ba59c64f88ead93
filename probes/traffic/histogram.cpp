#include "probes/traffic/histogram.hpp"

#include <algorithm>

namespace rdmadoctor {

std::uint64_t Histogram::floor_of(std::size_t bucket) {
  const auto shift = std::max<std::size_t>(bucket >> precision_bits, 1) - 1;
  return (bucket - (shift << precision_bits)) << shift;
}

std::uint64_t Histogram::percentile(std::uint64_t per_mille) const {
  const auto rank = (count_ * per_mille + 999) / 1000;
  std::size_t bucket = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank; seen += buckets_[bucket]) {
    ++bucket;
  }
  return std::clamp((floor_of(bucket) + floor_of(bucket + 1) - 1) / 2, min_, max_);
}

std::optional<RoundTrips> Histogram::summary() const {
  if (count_ == 0) {
    return std::nullopt;
  }
  RoundTrips trips{min_, percentile(500), percentile(990), percentile(999), max_, sum_ / count_,
                   {}};
  constexpr std::size_t buckets_per_bin = 32;  // four bins to each doubling
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    if (buckets_[bucket] == 0) {
      continue;
    }
    const auto below = floor_of((bucket / buckets_per_bin + 1) * buckets_per_bin);
    if (trips.histogram.empty() || trips.histogram.back().below_ns != below) {
      trips.histogram.push_back({below, 0});
    }
    trips.histogram.back().count += buckets_[bucket];
  }
  return trips;
}

}  // namespace rdmadoctor
