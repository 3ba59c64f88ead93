#include "probes/system/random.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/syscall.h>

#include <cstring>

#include "probes/system/descriptor.hpp"
#include "probes/system/result.hpp"

namespace rdmadoctor {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  // glibc 2.17 has neither getrandom() nor SYS_getrandom.
  if (std::cmp_equal(syscall(__NR_getrandom, bytes.data(), count, 0), count)) {
    return bytes;
  }
  const Descriptor source(open("/dev/urandom", O_RDONLY | O_CLOEXEC));
  if (std::cmp_not_equal(read(source.get(), bytes.data(), count), count)) {
    throw CallFailed("getrandom", errno);
  }
  return bytes;
}

std::uint32_t random_number() {
  std::uint32_t number = 0;
  std::memcpy(&number, random_bytes(sizeof number).data(), sizeof number);
  return number;
}

std::string to_hex(std::string_view bytes) {
  return fmt::format("{:02x}",
                     fmt::join(std::vector<std::uint8_t>(bytes.begin(), bytes.end()), ""));
}

}  // namespace rdmadoctor
