#include <cmath>

#include "report/engine/words.hpp"
#include "report/formats/text.hpp"

namespace rdmadoctor {
namespace {

using TestResults = std::vector<const TestResult*>;

constexpr double longest_bar = 24;

std::string bar(double value, double largest) {
  const auto length = largest > 0 ? std::ceil(longest_bar * value / largest) : 0;
  return std::string(static_cast<std::size_t>(length), '#');  // NOLINT(*-braced-init-list)
}

std::string rate_text(double per_second) {
  return per_second >= 1e6 ? fmt::format("{:.2f} M msg/s", per_second / 1e6)
                           : fmt::format("{:.0f} msg/s", per_second);
}

std::string latency_text(const Latency& latency) {
  return fmt::format("{} median, p99 {}, max {}", microseconds_text(latency.p50),
                     microseconds_text(latency.p99), microseconds_text(latency.max));
}

std::string bandwidth_text(const TestResult& result) {
  auto text = fmt::format("{}, {}", gbit_text(result.gbit_per_s.value_or(0)),
                          rate_text(result.messages_per_s.value_or(0)));
  if (result.line_rate_share) {
    text += fmt::format(", {:.0f}% of line rate", 100 * *result.line_rate_share);
  }
  text += result.qps > 1 ? fmt::format(", with {} queue pairs", result.qps) : "";
  return result.direction == Direction::both ? text + ", both ways" : text;
}

void write_path(Page& page, const TestResult& first, bool to_peer) {
  Strings parts{first.subject};
  if (first.gid_index && first.gid) {
    parts[0] += fmt::format(" GID {} ({})", *first.gid_index, first.gid->text());
  }
  parts[0] += to_peer ? " to the peer's " + first.remote : " to itself";
  if (to_peer && first.remote_gid) {
    parts[0] += fmt::format(" ({})", first.remote_gid->text());
  }
  parts.emplace_back(first.transport == Transport::ud ? "UD" : "RC");
  if (first.connect != Connect::verbs) {
    parts.back() += first.connect == Connect::cm ? " by rdma_cm" : " by rsockets";
  }
  if (first.mtu) {
    parts.push_back(fmt::format("MTU {}", *first.mtu));
  }
  page.blank();
  page.put("  ").wrap(join(parts, ", "), 4, Ink::bold);
}

void write_row(Page& page, bool passed, const std::string& name, const std::string& detail) {
  constexpr std::size_t detail_column = 33;
  page.put("  ").put(passed ? "ok" : "FAIL", passed ? Ink::green : Ink::red).pad_to(8);
  page.put(name).put(" ").pad_to(detail_column).wrap(detail, detail_column);
}

// The method of connecting is named when it is not the one in the heading.
void write_result(Page& page, const TestResult& result, Connect usual) {
  const bool plain = result.connect == usual && result.kind != TestKind::connect;
  const auto name = test_name({.kind = result.kind,
                               .op = result.op,
                               .connect = plain ? Connect::verbs : result.connect,
                               .size = result.size,
                               .empty_first = result.empty_first});
  std::string detail = result.kind == TestKind::connect && !result.empty_first
                           ? "a message passed each way"
                           : "verified";
  if (result.status != CheckStatus::ok) {
    detail = result.error;
  } else if (result.latency_us) {
    detail = latency_text(*result.latency_us);
  } else if (result.gbit_per_s) {
    detail = bandwidth_text(result);
  }
  detail += result.direction == Direction::in ? " (from the peer)" : "";
  detail += result.retest ? " (retest)" : "";
  write_row(page, result.status == CheckStatus::ok, name, detail);
}

void write_sizes(Page& page, const TestResults& results) {
  Strings parts;
  bool passed = true;
  for (const Direction direction : {Direction::out, Direction::in}) {
    std::uint32_t largest_passed = 0;
    std::uint32_t largest_tried = 0;
    for (const TestResult* it : results) {
      if (it->kind == TestKind::size && it->direction == direction) {
        largest_tried = std::max(largest_tried, it->size);
        largest_passed = std::max(largest_passed, it->status == CheckStatus::ok ? it->size : 0);
      }
    }
    if (largest_tried > 0) {
      passed &= largest_passed == largest_tried;
      parts.push_back(fmt::format("{}up to {} {}", largest_passed == largest_tried ? "" : "only ",
                                  bytes_text(largest_passed),
                                  direction == Direction::out ? "sent" : "received"));
    }
  }
  write_row(page, passed, "message sizes", join(parts, ", "));
}

// Without --verbose, the size tests share one line, and retests are left out if all passed.
void write_results(Page& page, const TestResults& results) {
  bool sizes_written = false;
  const bool all_passed = std::ranges::all_of(results, [](auto* it) {
    return it->kind == TestKind::size || it->status == CheckStatus::ok;
  });
  for (const TestResult* result : results) {
    if (page.verbose() || (result->kind != TestKind::size && !(result->retest && all_passed))) {
      write_result(page, *result, results[0]->connect);
    } else if (result->kind == TestKind::size && !std::exchange(sizes_written, true)) {
      write_sizes(page, results);
    }
  }
}

void write_histogram(Page& page, const TestResult& result) {
  constexpr std::size_t most_rows = 12;
  std::vector<LatencyBin> bins;
  const auto merged = (result.histogram.size() + most_rows - 1) / most_rows;
  for (std::size_t at = 0; at < result.histogram.size(); ++at) {
    auto& bin = at % merged == 0 ? bins.emplace_back() : bins.back();
    bin = {result.histogram[at].below_us, bin.count + result.histogram[at].count};
  }
  std::vector<Strings> table{{fmt::format("{} LATENCY", bytes_text(result.size)), "COUNT", ""}};
  for (const auto& bin : bins) {
    table.push_back(
        {"under " + microseconds_text(bin.below_us), std::to_string(bin.count),
         bar(static_cast<double>(bin.count),
             static_cast<double>(std::ranges::max(bins, {}, &LatencyBin::count).count))});
  }
  page.table(table);
}

void write_sweep(Page& page, const TestResults& results) {
  double best = 0;
  for (const TestResult* result : results) {
    best = std::max(best, result->gbit_per_s.value_or(0));
  }
  std::vector<Strings> latency{{"SIZE", "MIN", "MEDIAN", "P99", "P99.9", "MAX"}};
  std::vector<Strings> bandwidth{{"SIZE", "BANDWIDTH", "MESSAGES", ""}};
  TestResults others;
  for (const TestResult* result : results) {
    if (result->retest || !result->seconds) {
      others.push_back(result);
    } else if (const auto& us = result->latency_us) {
      latency[0][0] = fmt::format("{} latency", name_of(result->op));
      latency.push_back({bytes_text(result->size), microseconds_text(us->min),
                         microseconds_text(us->p50), microseconds_text(us->p99),
                         microseconds_text(us->p999), microseconds_text(us->max)});
    } else if (const auto gbit = result->gbit_per_s) {
      bandwidth[0][0] = name_of(result->op);
      bandwidth.push_back({bytes_text(result->size), gbit_text(*gbit),
                           rate_text(result->messages_per_s.value_or(0)), bar(*gbit, best)});
    }
  }
  write_results(page, others);
  page.table(latency);
  page.table(bandwidth);
}

void write_group(Page& page, const Report& report, const TestResults& results) {
  write_path(page, *results[0], report.facts.value().peer.has_value());
  if (report.options.traffic.sweep) {
    write_sweep(page, results);
  } else {
    write_results(page, results);
  }
  const auto* timed =
      find_where(results, [](const TestResult* it) { return !it->histogram.empty(); });
  if (timed != nullptr && (report.options.traffic.sweep || page.verbose())) {
    write_histogram(page, **timed);
  }
  page.blank();
}

}  // namespace

void write_tests(Page& page, const Report& report) {
  TestResults group;
  for (const auto& result : report.tests) {
    if (!group.empty() &&
        (group[0]->subject != result.subject || group[0]->remote != result.remote)) {
      write_group(page, report, std::exchange(group, {}));
    }
    // The brief transfer of `check` is shown as its loopback check.
    if (result.kind != TestKind::transfer || report.facts.value().peer.has_value() ||
        page.verbose()) {
      group.push_back(&result);
    }
  }
  if (!group.empty()) {
    write_group(page, report, group);
  }
}

}  // namespace rdmadoctor
