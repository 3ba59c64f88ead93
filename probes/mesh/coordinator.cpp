#include "probes/mesh/coordinator.hpp"

#include "probes/mesh/rank_connections.hpp"
#include "probes/mesh/recorder.hpp"

namespace rdmadoctor {
namespace {

class MeshCoordinator {
 public:
  using Id = RankConnections::Id;

  MeshCoordinator(const Listener& listener, const CoordinatorSettings& settings, MeshRun& run)
      : settings_(settings),
        run_(run),
        recorder_(run, settings.job),
        joined_(run.ranks.size()),
        connections_(listener, run.ranks.size(), settings.secret, settings.release,
                     {std::bind_front(&MeshCoordinator::on_message, this),
                      std::bind_front(&MeshCoordinator::on_loss, this)}) {}

  void coordinate(Descriptor own_socket) {
    if (own_socket) {
      connections_.add({std::move(own_socket)});
    }
    wait_for_ranks();
    while (const auto round = run_.out_of_time ? std::nullopt : settings_.next_round(run_)) {
      run_round(*round);
    }
    connections_.close_all();
  }

 private:
  struct JoinedRank {
    Id connection = 0;
    SocketAddress address;
  };

  void wait_for_ranks() {
    const auto deadline =
        settings_.deadline.earlier(Deadline::after_seconds(settings_.join_timeout_s));
    while (!recorder_.complete() && !deadline.passed()) {
      settings_.show_progress(
          fmt::format("{} of {} ranks have joined", recorder_.arrived(), joined_.size()));
      connections_.poll_once(deadline);
    }
    recorder_.close();
    run_.out_of_time = settings_.deadline.passed();
  }

  [[nodiscard]] PairOrder order_for(RankPair pair) const {
    const auto rails = run_.profiles[run_.ranks[pair.from].profile.value()].ports.size();
    const SocketAddress& address = joined_[pair.to].address;
    return {address.ip.is_zero() ? std::nullopt : std::optional(address.ip), address.scope,
            address.port, static_cast<double>(rails + 1) * settings_.rail_timeout_s};
  }

  void run_round(const MeshRound& round) {
    settings_.show_progress(
        fmt::format("round {}{}", ++run_.rounds, round.retest ? ", a retest" : ""));
    retest_ = round.retest;
    double longest = 0;
    for (const RankPair& pair : round.pairs) {
      const PairOrder order = order_for(pair);
      longest = std::max(longest, order.seconds);
      partner_of_[pair.from] = pair.to;
      connections_.send_message(joined_[pair.from].connection,
                                {.type = MessageType::order, .test = run_.rounds, .order = order});
    }
    await_reports(longest + limits::mesh_idle_timeout.count());
  }

  void await_reports(double seconds) {
    const auto deadline = settings_.deadline.earlier(Deadline::after_seconds(seconds));
    while (!(partner_of_.empty() && unreachable_.empty()) && !deadline.passed()) {
      connections_.poll_once(deadline);
    }
    run_.out_of_time = settings_.deadline.passed();
    while (!run_.out_of_time && !partner_of_.empty()) {
      connections_.drop(
          joined_[partner_of_.begin()->first].connection,
          {"testing", ETIMEDOUT, fmt::format("its tests did not end in {:.0f} s", seconds)});
    }
  }

  void join(Id id, const SocketAddress& from, Message message) {
    const auto rank = message.arrival.value().rank;
    const auto port = message.arrival->port;
    recorder_.add_rank(std::move(*message.arrival), std::move(message.machine));
    joined_[rank] = {id, {from.ip, port, from.scope}};
    rank_of_[id] = rank;
    connections_.mark_joined(id);
  }

  void handle_report(std::uint32_t rank, Message message) {
    const auto pair = partner_of_.find(rank);
    if (pair == partner_of_.end() || message.test != run_.rounds) {
      throw CallFailed("receive", EPROTO, "it reported on a test that was not ordered");
    }
    const auto& trouble = message.report.value().trouble;
    if (trouble && trouble->kind == PathFault::control &&
        run_.ranks[pair->second].presence == Presence::present) {
      unreachable_.insert(pair->second);
    }
    recorder_.add_report({rank, pair->second}, retest_, std::move(*message.report));
    partner_of_.erase(pair);
  }

  void on_message(Id id, const SocketAddress& from, Message message) {
    const auto known = rank_of_.find(id);
    if (known == rank_of_.end()) {
      if (message.type == MessageType::join) {
        join(id, from, std::move(message));
      }
      return;
    }
    unreachable_.erase(known->second);
    if (message.type == MessageType::report) {
      handle_report(known->second, std::move(message));
    }
  }

  void on_loss(Id id, const SocketAddress& from, const Failure& failure) {
    if (const auto known = rank_of_.extract(id)) {
      recorder_.note_loss(known.mapped(), failure);
      partner_of_.erase(known.mapped());
      unreachable_.erase(known.mapped());
    } else if (failure.error == EACCES) {
      recorder_.note_refusal(from.ip, failure.detail);
    }
  }

  const CoordinatorSettings& settings_;
  MeshRun& run_;
  MeshRecorder recorder_;
  std::vector<JoinedRank> joined_;
  std::unordered_map<Id, std::uint32_t> rank_of_;
  std::map<std::uint32_t, std::uint32_t> partner_of_;  // keyed by the ranks yet to report
  // Ranks that a partner could not reach. The round lasts until each sends a message or is lost, so
  // that a hung rank is not mistaken for one behind a firewall.
  std::set<std::uint32_t> unreachable_;
  bool retest_ = false;
  RankConnections connections_;
};

}  // namespace

void coordinate_mesh(const Listener& listener, Descriptor own_socket,
                     const CoordinatorSettings& settings, MeshRun& run) {
  MeshCoordinator(listener, settings, run).coordinate(std::move(own_socket));
  // Reports come in any order, and the record should not depend on it.
  std::ranges::sort(run.tests, {}, [](const PairTest& it) { return std::pair(it.round, it.from); });
}

}  // namespace rdmadoctor
