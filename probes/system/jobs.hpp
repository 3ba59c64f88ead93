#pragma once

#include <functional>
#include <vector>

#include "probes/base/pack.hpp"
#include "probes/system/deadline.hpp"
#include "probes/system/result.hpp"

namespace rdmadoctor {

// This allows for a cold disk or busy adapter firmware. A healthy call takes milliseconds.
constexpr auto step_limit = Seconds(10);

struct Job {
  std::string subject;
  std::string group;  // once three of a group have hung in a row, its other jobs are abandoned
  Clock::duration limit = step_limit;
  bool essential = false;  // if it gives no answer, the jobs after it are abandoned
  std::string device_path;
};

template <class T>
using Outcome = tl::expected<T, Incident>;

// Runs work(0), work(1) and so on in one worker process, which is replaced when a job hangs or
// crashes. `on_start` runs in the caller, as each job's turn comes.
std::vector<Outcome<std::string>> run_packed_jobs(
    const std::vector<Job>& jobs, Deadline deadline,
    const std::function<std::string(std::size_t)>& work,
    const std::function<void(std::size_t)>& on_start);

template <class Work, class T = std::invoke_result_t<Work, std::size_t>>
std::vector<Outcome<T>> run_jobs(const std::vector<Job>& jobs, Deadline deadline, Work work,
                                 const std::function<void(std::size_t)>& on_start = {}) {
  const auto packed_work = [&](std::size_t index) { return pack(work(index)); };
  std::vector<Outcome<T>> outcomes;
  for (const auto& packed : run_packed_jobs(jobs, deadline, packed_work, on_start)) {
    outcomes.push_back(packed ? Outcome<T>(unpack<T>(*packed))
                              : tl::make_unexpected(packed.error()));
  }
  return outcomes;
}

template <class Work>
auto run_job(const Job& job, Deadline deadline, Work work) {
  return std::move(run_jobs({job}, deadline, [&](std::size_t) { return work(); }).front());
}

// Runs work that may throw CallFailed in a worker, and returns that failure as the Result's error.
template <class Work, class T = std::invoke_result_t<Work>>
Outcome<Result<T>> try_job(Deadline deadline, Work work) {
  const auto packed_work = [&] {
    std::string value;
    const auto failure = attempt([&] { value = pack(work()); });
    return pack(failure) + value;
  };
  return run_job({}, deadline, packed_work).map([](const std::string& packed) {
    Unpacker answer(packed);
    const auto failure = answer.next<std::optional<Failure>>();
    return failure ? tl::make_unexpected(*failure) : Result<T>(answer.next<T>());
  });
}

}  // namespace rdmadoctor
