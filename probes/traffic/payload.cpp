#include "probes/traffic/payload.hpp"

#include <endian.h>

#include <cstring>

namespace rdmadoctor {
namespace {

constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

// Calls visit(offset, bytes, count) for all but the last byte. The bytes are little-endian on
// every machine, since the two ends may differ.
template <class Visit>
void for_each_word(std::size_t size, std::uint64_t seed, Visit visit) {
  std::uint64_t word = (seed + 1) * 0xd6e8feb86659fd93;
  std::size_t offset = 0;
  for (; offset + sizeof word < size; offset += sizeof word, word += golden_ratio) {
    visit(offset, htole64(word), sizeof word);
  }
  visit(offset, htole64(word), size - 1 - offset);
}

}  // namespace

void fill_payload(std::span<std::byte> payload, std::uint64_t seed) {
  for_each_word(payload.size(), seed,
                [&](std::size_t offset, std::uint64_t word, std::size_t count) {
                  std::memcpy(&payload[offset], &word, count);
                });
  payload.back() = last_byte_of_payload(seed);
}

bool holds_payload(std::span<const std::byte> payload, std::uint64_t seed) {
  bool same = payload.back() == last_byte_of_payload(seed);
  for_each_word(payload.size(), seed,
                [&](std::size_t offset, std::uint64_t word, std::size_t count) {
                  same &= std::memcmp(&payload[offset], &word, count) == 0;
                });
  return same;
}

}  // namespace rdmadoctor
