// Times the real coordinator, schedule, blame and JSON report with simulated ranks, which another
// process plays over real TCP connections on loopback. docs/mesh.md has the figures.

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "probes/mesh/coordinator.hpp"
#include "probes/peer/control_connection.hpp"
#include "probes/system/worker.hpp"
#include "report/commands/commands.hpp"
#include "report/formats/formats.hpp"
#include "tests/unit/mesh_cluster.hpp"

namespace {

using namespace rdmadoctor;

// In every 1,000 ranks, those with these numbers.
enum PlantedFault : std::uint32_t {
  firewalled = 17,
  dead_port = 140,
  slow = 333,
  late = 404,
  wrong_mtu = 555,
  absent = 678,
  dies = 801
};
constexpr std::array planted_faults{firewalled, dead_port, slow, late, wrong_mtu, absent, dies};
constexpr std::uint32_t switch_size = 32;
constexpr std::uint32_t cut_off_switch = 7;
constexpr RankPair bad_pair{900, 901};

bool has(std::uint32_t rank, PlantedFault fault) {
  return rank % 1000 == fault;
}

void plant_on_rail(RankPair pair, std::uint16_t rail, RailReading& reading) {
  const auto either = [&](PlantedFault fault) {
    return has(pair.from, fault) || has(pair.to, fault);
  };
  const bool leaves_switch =
      (pair.from / switch_size == cut_off_switch) != (pair.to / switch_size == cut_off_switch);
  if (either(firewalled) || (either(dead_port) && rail == 0) || leaves_switch ||
      (touches(pair, bad_pair.from) && touches(pair, bad_pair.to))) {
    reading.trouble = no_answer();
  }
  reading.gbit_in = either(slow) ? 95.5 : reading.gbit_in;
  reading.latency_us = either(late) ? 9.5 : reading.latency_us;
}

SimulatedCluster faulty_cluster(std::uint32_t size, std::uint16_t rails) {
  return {.size = size,
          .rails = rails,
          .stage_rank =
              [](RankArrival& it) {
                it.profile.ports[0].mtu = has(it.rank, wrong_mtu) ? 1024 : 4096;
                return !has(it.rank, absent);
              },
          .stage_rail = plant_on_rail,
          .dies_in_round = [](std::uint32_t rank,
                              std::uint32_t round) { return has(rank, dies) && round >= 2; }};
}

// Each rank's port is its number, which is how its partner knows whom it was told to test.
class SimulatedRanks {
 public:
  SimulatedRanks(const SimulatedCluster& cluster, const SocketAddress& coordinator)
      : cluster_(cluster), lines_(cluster.size), poller_(epoll_create1(0)) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    for (std::uint32_t rank = 0; rank < cluster.size; ++rank) {
      if (cluster.arrival(rank)) {
        lines_[rank].emplace(require(connect_tcp(coordinator, Deadline::never())),
                             limits::frame_to_server);
        epoll_event event{.events = EPOLLIN, .data = {.u32 = rank}};
        require("epoll_ctl", epoll_ctl(poller_.get(), EPOLL_CTL_ADD, lines_[rank]->fd(), &event));
        answer(0);
      }
    }
  }

  void answer(int wait_ms) {
    std::array<epoll_event, 256> events{};
    const int count = epoll_wait(poller_.get(), events.data(), events.size(), wait_ms);
    for (const auto& event : std::span(events).first(std::max(count, 0))) {
      const std::uint32_t rank = event.data.u32;
      while (const auto frame =
                 lines_[rank] ? require(lines_[rank]->try_receive()) : std::nullopt) {
        answer(rank, require(decode_message(*frame)));
      }
    }
  }

 private:
  void say(std::uint32_t rank, const Message& message) {
    require(lines_[rank]->send(encode_message(message), Deadline::after(limits::idle_timeout)));
  }

  void answer(std::uint32_t rank, const Message& message) {
    round_ = std::max(round_, message.test);
    if (message.type == MessageType::bye || cluster_.dies_in_round(rank, round_)) {
      lines_[rank].reset();
    } else if (message.type == MessageType::hello) {
      say(rank, message);
    } else if (message.type == MessageType::invite) {
      auto arrival = cluster_.arrival(rank);
      arrival->port = static_cast<std::uint16_t>(rank);
      say(rank, {.type = MessageType::join, .arrival = arrival});
    } else if (message.order) {
      const RankPair pair{rank, message.order->port};
      say(rank, {.type = MessageType::report,
                 .test = message.test,
                 .report = cluster_.dies_in_round(pair.to, round_)
                               ? PairReport{no_answer(PathFault::control)}
                               : cluster_.report(pair, round_)});
    } else {
      say(rank, {MessageType::heartbeat});
    }
  }

  const SimulatedCluster& cluster_;
  std::vector<std::optional<Channel>> lines_;
  Descriptor poller_;
  std::uint32_t round_ = 0;
};

MeshRun coordinate(const SimulatedCluster& cluster, const Options& options) {
  const Listener listener = listen_tcp(SocketAddress{Ip::parse("127.0.0.1").value()}, 0);
  const Worker ranks([&](Channel&) {
    for (SimulatedRanks simulated(cluster, listener.address);;) {
      simulated.answer(-1);
    }
  });
  MeshRun run{.launcher = Launcher::slurm, .ranks = std::vector<MeshRank>(cluster.size)};
  for (std::uint32_t rank = 0; rank < cluster.size; ++rank) {
    run.ranks[rank].host = SimulatedCluster::host(rank);
  }
  coordinate_mesh(
      listener, {},
      {.join_timeout_s = 10,
       .rail_timeout_s = 30,
       .next_round = [&](const MeshRun& so_far) { return next_mesh_round(so_far, options); }},
      run);
  return run;
}

// Returns whether every planted fault was found, and nothing else.
bool measure(std::uint32_t size, std::uint16_t rails) {
  const Options options{.command = "mesh"};
  const Report report = judge({.mesh = coordinate(faulty_cluster(size, rails), options)}, options);
  const auto json_bytes = render_json(report).size();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const MeshSummary& mesh = report.mesh.value();
  std::size_t planted = 0;
  std::size_t found = 0;
  for (const auto& rank : mesh.ranks) {
    const bool faulty = contains(planted_faults, rank.rank % 1000);
    planted += faulty ? 1 : 0;
    found += faulty && rank.bad ? 1 : 0;
  }
  const bool partition = mesh.partitions.size() == 1 && mesh.partitions[0].size() == 2 &&
                         mesh.partitions[0][1].size() == switch_size;
  const bool pair = mesh.bad_pairs.size() == rails &&
                    mesh.bad_pairs[0].from.host == SimulatedCluster::host(bad_pair.from);
  const auto seconds = [](const timeval& it) {
    return static_cast<double>(it.tv_sec) + static_cast<double>(it.tv_usec) / 1e6;
  };
  fmt::print("{:>6} {:>5} {:>4}+{:<2} {:>6.2f} {:>8.1f} {:>8.1f} {:>6}/{:<3} {:>7} {:>9} {:>5}\n",
             size, rails, mesh.rounds - mesh.retest_rounds, mesh.retest_rounds,
             seconds(usage.ru_utime) + seconds(usage.ru_stime),
             static_cast<double>(usage.ru_maxrss) / 1024,
             static_cast<double>(json_bytes) / (1U << 20U), found, planted,
             mesh.bad_hosts.size() - found, partition, pair);
  return found == planted && mesh.bad_hosts.size() == found && partition && pair;
}

}  // namespace

// Each size has a process of its own, for its own peak of memory.
int main() {  // NOLINT(bugprone-exception-escape)
  fmt::print(
      " ranks rails  rounds  CPU s peak MiB JSON MiB  hosts found  others partition  pair\n");
  bool right = true;
  for (const std::uint16_t rails : {1, 8}) {
    for (const std::uint32_t size : {1000, 10000}) {
      std::fflush(stdout);
      const int child = fork();
      if (child == 0) {
        return measure(size, rails) ? 0 : 1;
      }
      int status = 1;
      right &= waitpid(child, &status, 0) == child && status == 0;
    }
  }
  return right ? 0 : 1;
}
