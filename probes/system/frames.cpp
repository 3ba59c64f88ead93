#include "probes/system/frames.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t header_size = 4;

}  // namespace

std::string encode_frame(std::string_view payload) {
  std::string frame;
  frame.reserve(header_size + payload.size());
  for (const int shift : {24, 16, 8, 0}) {
    frame += static_cast<char>(payload.size() >> shift);
  }
  return frame += payload;
}

void FrameDecoder::feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(used_, 0));
  buffer_ += bytes;
}

Result<std::optional<std::string>> FrameDecoder::next() {
  const auto bytes = pending();
  if (bytes.size() < header_size) {
    return std::optional<std::string>();
  }
  std::size_t length = 0;
  for (const char byte : bytes.substr(0, header_size)) {
    length = length << 8U | static_cast<unsigned char>(byte);
  }
  if (length > limit_) {
    return failed("receive", EMSGSIZE,
                  fmt::format("a frame of {} bytes is over the limit of {}", length, limit_));
  }
  if (bytes.size() < header_size + length) {
    return std::optional<std::string>();
  }
  used_ += header_size + length;
  return std::optional<std::string>(bytes.substr(header_size, length));
}

}  // namespace rdmadoctor
