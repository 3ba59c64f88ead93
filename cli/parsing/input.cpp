#include "cli/parsing/input.hpp"

#include "cli/parsing/values.hpp"
#include "probes/system/input.hpp"
#include "report/logs/text_decoder.hpp"

namespace rdmadoctor {

void read_named_input(const std::string& path, Deadline deadline,
                      const std::function<bool(std::string_view)>& take) {
  const auto read = read_input(path, deadline, take);
  if (!read && read.error().error != ETIMEDOUT) {
    throw BadInput(describe(read.error()));
  }
  require(read);
}

std::string read_secret(const Invocation& invocation) {
  constexpr std::size_t longest = 4096;
  const std::string& path = invocation.token_file;
  if (path.empty()) {
    const char* from_environment = std::getenv("RDMADOCTOR_TOKEN");
    return std::string(trim(from_environment != nullptr ? from_environment : ""));
  }
  std::string content;
  const auto read =
      read_input(path, invocation.deadline.within(Seconds(10)),
                 [&](std::string_view bytes) { return content.append(bytes).size() <= longest; });
  if (!read) {
    throw BadInput("--token-file " + describe(read.error()));
  }
  std::string secret(trim(decode_text(content)));
  if (secret.empty() || content.size() > longest) {
    throw BadInput(fmt::format("--token-file {}: a secret has 1 to {} bytes", path, longest));
  }
  return secret;
}

}  // namespace rdmadoctor
