#include "probes/mesh/coordinator.hpp"

#include <fmt/format.h>

#include "probes/mesh/roster.hpp"
#include "probes/mesh/switchboard.hpp"

namespace rdmadoctor {
namespace {

class MeshCoordinator {
 public:
  using LineId = Switchboard::LineId;

  MeshCoordinator(const Listener& listener, const CoordinatorSettings& settings, MeshRun& run)
      : settings_(settings),
        run_(run),
        roster_(run, settings.job),
        seats_(run.ranks.size()),
        board_(listener, run.ranks.size(), settings.secret, settings.release,
               {std::bind_front(&MeshCoordinator::hear, this),
                std::bind_front(&MeshCoordinator::lose, this)}) {}

  void coordinate(Descriptor own_line) {
    if (own_line) {
      board_.adopt({std::move(own_line)});
    }
    gather();
    while (const auto round = run_.out_of_time ? std::nullopt : settings_.next_round(run_)) {
      play(*round);
    }
    board_.close_down();
  }

 private:
  struct Seat {
    LineId line = 0;
    SocketAddress address;
  };

  void gather() {
    const auto deadline =
        settings_.deadline.earlier(Deadline::after_seconds(settings_.join_timeout_s));
    while (!roster_.complete() && !deadline.passed()) {
      settings_.show_progress(
          fmt::format("{} of {} ranks have joined", roster_.arrived(), seats_.size()));
      board_.turn(deadline);
    }
    roster_.close();
    run_.out_of_time = settings_.deadline.passed();
  }

  [[nodiscard]] PairOrder order_for(RankPair pair) const {
    const auto rails = run_.profiles[run_.ranks[pair.from].profile.value()].ports.size();
    const SocketAddress& address = seats_[pair.to].address;
    return {address.ip.is_zero() ? std::nullopt : std::optional(address.ip), address.scope,
            address.port, static_cast<double>(rails + 1) * settings_.seconds_for_a_rail};
  }

  void play(const MeshRound& round) {
    settings_.show_progress(
        fmt::format("round {}{}", ++run_.rounds, round.retest ? ", a retest" : ""));
    retest_ = round.retest;
    double longest = 0;
    for (const RankPair& pair : round.pairs) {
      const PairOrder order = order_for(pair);
      longest = std::max(longest, order.seconds);
      partner_of_[pair.from] = pair.to;
      board_.say(seats_[pair.from].line,
                 {.type = MessageType::order, .test = run_.rounds, .order = order});
    }
    await_reports(longest + limits::mesh_silence.count());
  }

  void await_reports(double seconds) {
    const auto deadline = settings_.deadline.earlier(Deadline::after_seconds(seconds));
    while (!(partner_of_.empty() && doubted_.empty()) && !deadline.passed()) {
      board_.turn(deadline);
    }
    run_.out_of_time = settings_.deadline.passed();
    while (!run_.out_of_time && !partner_of_.empty()) {
      board_.drop(
          seats_[partner_of_.begin()->first].line,
          {"testing", ETIMEDOUT, fmt::format("its tests did not end in {:.0f} s", seconds)});
    }
  }

  void join(LineId line, const SocketAddress& from, Message message) {
    const auto rank = message.arrival.value().rank;
    const auto port = message.arrival->port;
    roster_.enrol(std::move(*message.arrival), std::move(message.machine));
    seats_[rank] = {line, {from.ip, port, from.scope}};
    rank_on_[line] = rank;
    board_.keep(line);
  }

  void take_report(std::uint32_t rank, Message message) {
    const auto pair = partner_of_.find(rank);
    if (pair == partner_of_.end() || message.test != run_.rounds) {
      throw CallFailed("receive", EPROTO, "it reported on a test that was not ordered");
    }
    const auto& trouble = message.report.value().trouble;
    if (trouble && trouble->kind == PathFault::control &&
        run_.ranks[pair->second].presence == Presence::present) {
      doubted_.insert(pair->second);
    }
    roster_.file_report({rank, pair->second}, retest_, std::move(*message.report));
    partner_of_.erase(pair);
  }

  void hear(LineId line, const SocketAddress& from, Message message) {
    const auto known = rank_on_.find(line);
    if (known == rank_on_.end()) {
      if (message.type == MessageType::join) {
        join(line, from, std::move(message));
      }
      return;
    }
    doubted_.erase(known->second);
    if (message.type == MessageType::report) {
      take_report(known->second, std::move(message));
    }
  }

  void lose(LineId line, const SocketAddress& from, const Failure& failure) {
    if (const auto known = rank_on_.extract(line)) {
      roster_.note_loss(known.mapped(), failure);
      partner_of_.erase(known.mapped());
      doubted_.erase(known.mapped());
    } else if (failure.error == EACCES) {
      roster_.note_refusal(from.ip, failure.detail);
    }
  }

  const CoordinatorSettings& settings_;
  MeshRun& run_;
  Roster roster_;
  std::vector<Seat> seats_;
  std::unordered_map<LineId, std::uint32_t> rank_on_;
  std::map<std::uint32_t, std::uint32_t> partner_of_;  // each rank that owes a report
  // Ranks that a partner could not reach. The round lasts until they are heard from or lost, so
  // that a rank that hangs is not taken for one behind a firewall.
  std::set<std::uint32_t> doubted_;
  bool retest_ = false;
  Switchboard board_;
};

}  // namespace

void coordinate_mesh(const Listener& listener, Descriptor own_line,
                     const CoordinatorSettings& settings, MeshRun& run) {
  MeshCoordinator(listener, settings, run).coordinate(std::move(own_line));
  // Reports come in any order, and the record should not depend on it.
  std::ranges::sort(run.tests, {}, [](const PairTest& it) { return std::pair(it.round, it.from); });
}

}  // namespace rdmadoctor
