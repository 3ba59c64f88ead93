#include "report/engine/words.hpp"
#include "report/rules/host/link.hpp"
#include "report/rules/host/loss_counters.hpp"

namespace rdmadoctor {
namespace {

constexpr double tolerated_errors_per_hour = 120;
constexpr std::uint64_t drops_worth_noting = 3;

struct ErrorCounter {
  const char* name;
  std::uint64_t sticks_at;
  bool any_is_too_many;
};

constexpr std::array error_counters{
    ErrorCounter{"local_link_integrity_errors", 15, true},
    ErrorCounter{"excessive_buffer_overrun_errors", 15, true},
    ErrorCounter{"link_error_recovery", 255, true},
    ErrorCounter{"symbol_error", 65535, false},
    ErrorCounter{"port_rcv_errors", 65535, false},
};

std::uint64_t count_of(const Counters& counters, const char* name) {
  const auto found = counters.find(name);
  return found == counters.end() ? 0 : found->second;
}

// What is said of each port, by a function that says nothing of a sound one.
struct Remarks {
  PortList ports;
  Strings lines;

  Remarks(const Examination& exam, std::string (*remark_on)(const Port&)) {
    for (const PortView* view : ports_where(exam, [](const PortView&) { return true; })) {
      if (const auto remark = remark_on(view->port); !remark.empty()) {
        ports.push_back(view);
        lines.push_back(view->subject + " " + remark);
      }
    }
  }

  [[nodiscard]] Fault fault(const char* id, Impact impact, const char* what, Fix fix) const {
    const auto subjects = subjects_of(ports);
    return {id,
            impact,
            subjects,
            fmt::format("{} {}", listing(subjects, 3), what),
            first_few(lines),
            {std::move(fix)}};
  }
};

// A last drop from which the port has not come back is link.down.
std::string drops_while_watched(const Port& port) {
  const PortWatch watch = port.watch.value_or(PortWatch{});
  const auto seen = std::ranges::count(watch.changes, PortState::down, &StateChange::state);
  const auto drops =
      std::max({static_cast<std::uint64_t>(seen), count_of(watch.increases, "link_downed"),
                count_of(watch.increases, "carrier_down_count")});
  if (drops <= (port.state == PortState::down ? 1 : 0)) {
    return {};
  }
  return fmt::format("went down {} in {:.0f} s", counted(drops, "time"), watch.seconds);
}

std::string drops_since_boot(const Port& port) {
  const auto drops = count_of(port.counters.value_or({}), "link_downed");
  return drops < drops_worth_noting ? ""
                                    : fmt::format("has link_downed at {}{}", drops,
                                                  drops == 255 ? ", where it sticks" : "");
}

std::string increases_text(const Counters& increases, const PortWatch& watch) {
  return increases.empty()
             ? ""
             : fmt::format("counted {} in {:.0f} s", increases_listing(increases), watch.seconds);
}

std::string errors_while_watched(const Port& port) {
  const PortWatch watch = port.watch.value_or(PortWatch{});
  Counters alarming;
  for (const auto& counter : error_counters) {
    const auto increase = count_of(watch.increases, counter.name);
    const bool steady =
        count_of(watch.rises, counter.name) > 1 &&
        static_cast<double>(increase) * 3600 > tolerated_errors_per_hour * watch.seconds;
    if (increase > 0 && (counter.any_is_too_many || steady)) {
      alarming[counter.name] = increase;
    }
  }
  return increases_text(alarming, watch);
}

std::string loss_while_watched(const Port& port) {
  const PortWatch watch = port.watch.value_or(PortWatch{});
  const auto losses = losses_among(watch.increases);
  const bool recurs = largest_count(losses_among(watch.rises)) > 1;
  return recurs && is_enough_loss(largest_count(losses), packets_among(watch.increases))
             ? increases_text(losses, watch)
             : "";
}

std::string errors_since_boot(const Port& port) {
  Strings totals;
  for (const auto& counter : error_counters) {
    if (const auto total = count_of(port.counters.value_or({}), counter.name); total > 0) {
      totals.push_back(fmt::format("{} at {}{}", counter.name, total,
                                   total == counter.sticks_at ? " (where it sticks)" : ""));
    }
  }
  return totals.empty() ? "" : "has " + listing(totals);
}

void note_totals(Examination& exam, const char* id, const char* what,
                 std::string (*remark_on)(const Port&)) {
  if (exam.options.command != Command::link || exam.find(id) != nullptr) {
    return;
  }
  if (const Remarks totals(exam, remark_on); !totals.ports.empty()) {
    exam.add(totals.fault(id, Impact::note, what,
                          {"host",
                           "see whether it goes on; `perfquery -R` resets a counter that sticks",
                           {"rdmadoctor link --watch 60"}}));
  }
}

}  // namespace

void report_flapping(Examination& exam) {
  if (const Remarks drops(exam, drops_while_watched); !drops.ports.empty()) {
    exam.add(drops.fault("link.flapping", Impact::warning, "went down and came back",
                         look_at_cable(*drops.ports[0],
                                       "reseat or replace the cable or transceiver, and read the "
                                       "switch's log")));
  }
  note_totals(exam, "link.flapping", "went down several times since boot", drops_since_boot);
}

void report_link_errors(Examination& exam) {
  if (const Remarks errors(exam, errors_while_watched); !errors.ports.empty()) {
    exam.add(errors.fault("link.errors", Impact::warning, "counted errors on the wire",
                          look_at_cable(*errors.ports[0], "clean, reseat or replace the cable")));
  }
  if (const Remarks loss(exam, loss_while_watched); !loss.ports.empty()) {
    exam.add(loss.fault("link.errors", Impact::warning, "saw packets lost and sent again",
                        {"host",
                         "the loss may be anywhere on the path, or the peer gone; test the path",
                         {"rdmadoctor peer HOST"}}));
  }
  note_totals(exam, "link.errors", "counted errors at some time since boot", errors_since_boot);
}

}  // namespace rdmadoctor
