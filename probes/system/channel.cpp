#include "probes/system/channel.hpp"

#include <sys/socket.h>

#include "probes/system/wait.hpp"

namespace rdmadoctor {

Result<> Channel::send(std::string_view payload, Deadline deadline) {
  const std::string frame = encode_frame(payload);
  std::string_view rest = frame;
  while (!rest.empty()) {
    const auto sent = ::send(fd(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(sent));
    } else if (errno != EAGAIN && errno != EINTR) {
      return failed("send", errno);
    } else if (!wait_for(fd(), POLLOUT, deadline)) {
      return failed("send", ETIMEDOUT);
    }
  }
  return {};
}

Result<std::optional<std::string>> Channel::try_receive() {
  while (true) {
    if (auto frame = decoder_.next(); !frame || *frame) {
      return frame;
    }
    std::array<char, 16384> bytes;  // NOLINT(*-member-init): filled by recv
    const auto count = recv(fd(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count == 0) {
      return failed("receive", EPIPE,
                    pending().empty() ? "the connection was closed"
                                      : "the connection was closed in the middle of a frame");
    }
    if (count > 0) {
      decoder_.feed({bytes.data(), static_cast<std::size_t>(count)});
    } else if (errno == EAGAIN) {
      return std::optional<std::string>();
    } else if (errno != EINTR) {
      return failed("receive", errno);
    }
  }
}

Result<std::string> Channel::receive(Deadline deadline) {
  while (true) {
    auto frame = try_receive();
    if (!frame) {
      return tl::make_unexpected(frame.error());
    }
    if (auto& payload = *frame) {
      return std::move(*payload);
    }
    if (deadline.passed() || !wait_for(fd(), POLLIN, deadline)) {
      return failed("receive", ETIMEDOUT);
    }
  }
}

}  // namespace rdmadoctor
