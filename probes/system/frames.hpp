#pragma once

#include <string>

#include "probes/system/result.hpp"

namespace rdmadoctor {

// A frame is a 32-bit big-endian length and that many bytes.
std::string encode_frame(std::string_view payload);

class FrameDecoder {
 public:
  explicit FrameDecoder(std::size_t limit) : limit_(limit) {}

  void set_limit(std::size_t limit) { limit_ = limit; }
  void feed(std::string_view bytes);

  // The next whole frame, if there is one. A length past the limit is refused as soon as it is
  // read, with EMSGSIZE.
  Result<std::optional<std::string>> next();

  // Bytes received and not yet returned.
  [[nodiscard]] std::string_view pending() const { return std::string_view(buffer_).substr(used_); }

 private:
  std::size_t limit_;
  std::string buffer_;
  std::size_t used_ = 0;
};

}  // namespace rdmadoctor
