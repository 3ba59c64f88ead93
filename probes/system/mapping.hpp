#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

#include "probes/system/result.hpp"

namespace rdmadoctor {

// Owns an anonymous mmap, whose pages start as zeros.
class Mapping {
 public:
  Mapping(std::size_t length, int flags) {
    void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
      throw CallFailed(Call::mmap, errno);
    }
    pages_ = {static_cast<std::byte*>(start), Unmap{length}};
  }

  [[nodiscard]] std::byte* data() const { return pages_.get(); }
  [[nodiscard]] std::size_t size() const { return pages_.get_deleter().length; }

 private:
  struct Unmap {
    std::size_t length;
    void operator()(std::byte* start) const { munmap(start, length); }
  };
  std::unique_ptr<std::byte, Unmap> pages_;
};

}  // namespace rdmadoctor
