#include <fcntl.h>

#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "probes/system/descriptor.hpp"
#include "probes/system/wait.hpp"

namespace rdmadoctor {

// From a pipe too, so that `--token-file <(...)` works.
std::string read_secret(const Invocation& invocation) {
  constexpr std::size_t longest = 4096;
  const std::string& path = invocation.token_file;
  if (path.empty()) {
    const char* from_environment = std::getenv("RDMADOCTOR_TOKEN");
    return std::string(trim(from_environment != nullptr ? from_environment : ""));
  }
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const auto deadline = Deadline::after(Seconds(10));
  std::string content;
  std::array<char, 512> bytes{};
  for (ssize_t count = 1; count != 0 && content.size() <= longest;) {
    errno = file ? ETIMEDOUT : errno;
    count = file && wait_for(file.get(), POLLIN, deadline)
                ? read(file.get(), bytes.data(), bytes.size())
                : -1;
    if (count < 0) {
      throw BadInput(fmt::format("--token-file {}: {}", path, errno_text(errno)));
    }
    content.append(bytes.data(), static_cast<std::size_t>(count));
  }
  const auto secret =
      trim(std::string_view(content).substr(content.starts_with("\xef\xbb\xbf") ? 3 : 0));
  if (secret.empty() || content.size() > longest) {
    throw BadInput(fmt::format("--token-file {}: a secret has 1 to {} bytes", path, longest));
  }
  return std::string(secret);
}

}  // namespace rdmadoctor
