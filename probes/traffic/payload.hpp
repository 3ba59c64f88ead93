#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace rdmadoctor {

// Every word of a payload depends on the seed and on its place, so stale, shifted and reordered
// data all show. The last byte is never 0 and differs between consecutive seeds.
void fill_payload(std::span<std::byte> payload, std::uint64_t seed);
bool holds_payload(std::span<const std::byte> payload, std::uint64_t seed);

constexpr std::byte last_byte_of_payload(std::uint64_t seed) {
  return static_cast<std::byte>(seed % 255 + 1);
}

}  // namespace rdmadoctor
