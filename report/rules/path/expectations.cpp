#include "report/engine/test_result.hpp"
#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

struct Best {
  std::optional<double> gbit_per_s;
  std::optional<double> latency_us;
};

}  // namespace

// Each port or rail is held to the expectation by its best figure.
void examine_expectations(Examination& exam, const std::vector<TestRecord>& tests) {
  const auto least = exam.options.min_bandwidth_gbit;
  const auto most = exam.options.max_latency_us;
  std::map<std::string, Best> by_subject;
  for (const auto& record : tests) {
    const TestResult result = summarise(record, exam.machine);
    Best& best = by_subject[result.subject];
    best.gbit_per_s = std::max(best.gbit_per_s, result.gbit_per_s);
    if (result.latency_us) {
      best.latency_us =
          std::min(result.latency_us->p50, best.latency_us.value_or(result.latency_us->p50));
    }
  }
  if (tests.empty()) {
    by_subject["any port"];
  }
  Fault fault{.id = "path.slow", .impact = Impact::failure};
  Strings misses;
  for (const auto& [subject, best] : by_subject) {
    const auto before = misses.size();
    if (least && best.gbit_per_s < least) {
      misses.push_back(best.gbit_per_s
                           ? fmt::format("{} reached {}; at least {:g} Gb/s was expected", subject,
                                         gbit_text(*best.gbit_per_s), *least)
                           : "bandwidth could not be measured on " + subject);
    }
    if (most && (!best.latency_us || best.latency_us > most)) {
      misses.push_back(
          best.latency_us
              ? fmt::format("{} has a median latency of {}; at most {:g} us was expected", subject,
                            microseconds_text(*best.latency_us), *most)
              : "latency could not be measured on " + subject);
    }
    if (misses.size() > before && !tests.empty()) {
      fault.subjects.push_back(subject);
    }
  }
  if (misses.empty()) {
    return;
  }
  fault.summary = fault.subjects.empty() ? "the expected performance was not shown"
                                         : fmt::format("{} {} short of the expected performance",
                                                       listing(fault.subjects),
                                                       agreeing(fault.subjects, "falls", "fall"));
  fault.evidence = first_few(misses);
  const bool software =
      !exam.devices.empty() &&
      std::ranges::all_of(exam.devices, [](const Device* it) { return is_software(*it); });
  fault.fixes = {software ? Fix{"host",
                                "a software device is bound by the CPU: give it idle cores and a "
                                "larger MTU, or expect less"}
                          : Fix{"host",
                                "check the link's rate and errors, the PCIe link and other load",
                                {"rdmadoctor link"}}};
  exam.add(std::move(fault));
}

}  // namespace rdmadoctor
