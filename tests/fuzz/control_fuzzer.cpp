#include "probes/peer/limits.hpp"
#include "probes/peer/message.hpp"
#include "probes/system/frames.hpp"
#include "report/commands/commands.hpp"
#include "report/formats/formats.hpp"

namespace {

using namespace rdmadoctor;

// A peer's facts reach the rules, so those are fuzzed too.
void use_message(std::string_view payload) {
  const auto message = decode_message(payload);
  if (message && message->plan) {
    limits::reason_to_refuse(*message->plan);
  }
  if (message && message->machine) {
    const Facts facts{.machine = *message->machine, .peer = PeerRun{.machine = message->machine}};
    render_text(judge(facts, {.command = "peer"}), {.verbose = true});
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  use_message(bytes);
  FrameDecoder decoder(limits::frame_to_server);
  for (const auto piece : {bytes.substr(0, size / 3), bytes.substr(size / 3)}) {
    decoder.feed(piece);
    while (const auto frame = decoder.next().value_or(std::nullopt)) {
      use_message(*frame);
    }
  }
  return 0;
}
