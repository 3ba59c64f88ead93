

#include "probes/mesh/recorder.hpp"
#include "probes/peer/control_connection.hpp"
#include "report/commands/commands.hpp"
#include "report/formats/formats.hpp"
#include "report/plan/mesh_schedule.hpp"

namespace {

using namespace rdmadoctor;

constexpr std::uint32_t ranks = 4;

// Each `join` adds the rank that it names. Each `report` answers one order that is still open.
MeshRun run_from(std::string_view lines, const Options& options) {
  MeshRun run{.ranks = std::vector<MeshRank>(ranks)};
  MeshRecorder recorder(run, "");
  MeshRound round;
  for (const auto& line : split(lines, "\n")) {
    const Message message = decode_message(line).value_or(Message{});
    if (message.report && round.pairs.empty()) {
      recorder.close();
      round = next_mesh_round(run, options).value_or(MeshRound{});
      ++run.rounds;
    }
    try {
      if (message.arrival) {
        recorder.add_rank(*message.arrival, message.machine);
      } else if (message.report && !round.pairs.empty()) {
        recorder.add_report(round.pairs.back(), round.retest, *message.report);
        round.pairs.pop_back();
      }
    } catch (const Refused& refused) {
      recorder.note_refusal({}, refused.what());
    } catch (const CallFailed& error) {
      recorder.note_loss(round.pairs.back().from, error.failure());
    }
  }
  return run;
}

}  // namespace

// The input is one message a line. Whatever the ranks send, there must be a report.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Options options{.command = "mesh"};
  const Report report =
      judge({.mesh = run_from({reinterpret_cast<const char*>(data), size}, options)}, options);
  render_text(report, {.verbose = true});
  return 0;
}
