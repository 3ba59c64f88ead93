#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include "probes/system/jobs.hpp"
#include "probes/system/worker.hpp"
#include "tests/unit/support.hpp"

using namespace rdmadoctor;

TEST_CASE("a worker that crashes or hangs is replaced and none is left") {
  const std::vector<Job> jobs{{"a"}, {"b"}, {"c", "", Milliseconds(100)}, {"d"}};
  const auto outcomes = run_jobs(jobs, Deadline::never(), [](std::size_t index) {
    announce_step("working");
    if (index == 1) {
      std::fputs("last words", stderr);
      raise(SIGKILL);
    }
    if (index == 2) {
      pause();
    }
    return index;
  });
  CHECK(outcomes[0].value() == 0);
  CHECK(outcomes[1].error().kind == IncidentKind::crash);
  CHECK(outcomes[1].error().step == "working");
  CHECK(outcomes[1].error().output == "last words");
  CHECK(outcomes[2].error().kind == IncidentKind::timeout);
  CHECK(outcomes[2].error().subject == "c");
  CHECK(outcomes[3].value() == 3);
  const int error = waitpid(-1, nullptr, WNOHANG) == -1 ? errno : 0;
  CHECK(error == ECHILD);
}

TEST_CASE("a driver that keeps hanging is given up and others are not") {
  std::vector<Job> jobs(4, {"", "stuck", Milliseconds(1)});
  jobs.push_back({"", "fine"});
  const auto outcomes =
      run_jobs(jobs, Deadline::never(), [](std::size_t index) { return index < 4 ? pause() : 7; });
  CHECK(outcomes[2].error().kind == IncidentKind::timeout);
  CHECK(outcomes[3].error().kind == IncidentKind::abandoned);
  CHECK(outcomes[4].value() == 7);
}

TEST_CASE("a worker returns a value, a failed call or a crash") {
  CHECK(try_job(Deadline::never(), [] { return 7; }).value().value() == 7);

  const auto refused =
      try_job(Deadline::never(), []() -> int { throw CallFailed(Call::ibv_reg_mr, ENOMEM); });
  CHECK(refused.value().error().call == "ibv_reg_mr");
  CHECK(refused.value().error().error == ENOMEM);

  const auto crashed = try_job(Deadline::never(), [] { return raise(SIGKILL); });
  CHECK(crashed.error().kind == IncidentKind::crash);
}

TEST_CASE("frames survive any chunking") {
  Dice dice;
  for (int round = 0; round < 200; ++round) {
    const Strings sent{dice.bytes(40), dice.bytes(3), dice.bytes(300)};
    const auto stream = encode_frame(sent[0]) + encode_frame(sent[1]) + encode_frame(sent[2]);
    FrameDecoder decoder(300);
    Strings received;
    for (std::size_t at = 0; at < stream.size();) {
      const auto chunk = stream.substr(at, 1 + dice.below(20));
      at += chunk.size();
      decoder.feed(chunk);
      while (const auto frame = decoder.next().value()) {
        received.push_back(*frame);
      }
    }
    CHECK(received == sent);
  }
  FrameDecoder decoder(300);
  decoder.feed("GET ");
  CHECK(decoder.next().error().error == EMSGSIZE);
}
