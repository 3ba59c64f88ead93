#include "probes/system/input.hpp"

#include <fcntl.h>

#include <vector>

#include "probes/system/descriptor.hpp"
#include "probes/system/wait.hpp"

namespace rdmadoctor {

Result<> read_input(const std::string& path, Deadline deadline,
                    const std::function<bool(std::string_view)>& take) {
  const auto name = path == "-" ? "standard input" : path;
  const Descriptor file(path == "-"
                            ? dup(STDIN_FILENO)
                            : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) {
    return failed(name, errno);
  }
  std::vector<char> bytes(256U << 10U);
  while (!deadline.passed() && wait_for(file.get(), POLLIN, deadline)) {
    const auto count = read(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
      return failed(name, errno);
    }
    if (count == 0 || (count > 0 && !take({bytes.data(), static_cast<std::size_t>(count)}))) {
      return {};
    }
  }
  return failed(name, ETIMEDOUT);
}

}  // namespace rdmadoctor
