#include "probes/mesh/member.hpp"

#include "probes/base/pack.hpp"
#include "probes/peer/control_connection.hpp"
#include "probes/peer/handshake.hpp"
#include "probes/peer/secret.hpp"
#include "probes/system/wait.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

constexpr auto longest_retry_pause = Milliseconds(2000);
constexpr double longest_order_s = 86400;

// Prefers rank 0's port plus one, which a firewall can allow, and takes any port if that is in use.
Listener listen_for_partners(std::uint16_t coordinator_port) {
  try {
    return listen_tcp(std::nullopt, static_cast<std::uint16_t>(coordinator_port + 1));
  } catch (const CallFailed&) {
    return listen_tcp(std::nullopt, 0);
  }
}

class MeshMember {
 public:
  explicit MeshMember(const MemberSettings& settings) : settings_(settings) {}

  void join(Descriptor own_socket) {
    if (own_socket) {
      handshake(std::move(own_socket), settings_.deadline);
    } else {
      connect_with_retries();
    }
    const Listener listener = listen_for_partners(settings_.coordinator.at(0).port);
    const ServerSettings serving{.session = session_, .log = [](const std::string&) {}};
    server_.emplace([&](Channel&) { run_server(listener, serving); }, listener.socket.get());
    port_ = listener.address.port;
  }

  void follow_orders() {
    send_join();
    while (true) {
      const int tester_fd = tester_ ? tester_->channel().fd() : -1;
      const auto message =
          control_->receive(tester_ ? test_deadline_ : settings_.deadline, tester_fd);
      if (message && message->type == MessageType::bye) {
        return;
      }
      if (settings_.deadline.passed()) {
        throw std::runtime_error("--timeout ran out before rank 0 had finished");
      }
      if (message && message->type == MessageType::order) {
        begin_test(message->test, message->order.value());
      } else if (!message && tester_) {
        end_test();
      }
    }
  }

 private:
  void handshake(Descriptor socket, Deadline deadline) {
    const std::string& secret = settings_.session.secret;
    control_.emplace(std::move(socket), limits::frame_to_server, limits::mesh_idle_timeout);
    const Hello other = control_->expect_hello(deadline).hello.value();
    Hello own = own_hello(settings_.session.release);
    own.mesh = true;
    if (!other.mesh) {
      throw Refused({RefusalCode::request,
                     "`rdmadoctor serve` has that port; stop it, or use --coordinator-port"});
    }
    if (!secret.empty() && !other.needs_secret) {
      const Refusal refusal{RefusalCode::secret, "this rank has a secret, and rank 0 has none"};
      control_->send({.type = MessageType::refusal, .refusal = refusal});
      throw Refused(refusal);
    }
    control_->send(answer_hello(other, own, secret));
    const auto invite = control_->receive(deadline.within(limits::mesh_idle_timeout));
    if (!invite || invite->type != MessageType::invite) {
      throw CallFailed("handshake", invite ? EPROTO : ETIMEDOUT, "rank 0 did not answer our hello");
    }
    check_server_proof(other, own, secret, invite->proof);
    // This key keeps other clients out of the ranks' servers, even if the user gave no secret.
    session_.secret = make_proof(secret, "mesh", invite->text, "");
  }

  std::optional<Failure> try_connect(const Endpoint& endpoint, Deadline deadline) {
    return attempt([&] {
      Result<Descriptor> socket = failed("getaddrinfo", EADDRNOTAVAIL);
      for (const auto& address : addresses_of(endpoint, deadline)) {
        if (!socket) {
          socket = connect_tcp(address, deadline);
          coordinator_ = address;
        }
      }
      handshake(require(std::move(socket)), deadline);
    });
  }

  // Rank 0 may start later than we do, and its name may not resolve until then.
  void connect_with_retries() {
    const auto deadline =
        settings_.deadline.earlier(Deadline::after_seconds(settings_.join_timeout_s));
    std::optional<Failure> failure;
    for (auto pause = Milliseconds(100); !failure || !deadline.passed();
         pause = std::min(2 * pause, longest_retry_pause)) {
      for (const auto& endpoint : settings_.coordinator) {
        if (failure = try_connect(endpoint, deadline); !failure) {
          return;
        }
      }
      pause_until(deadline.within(pause));
    }
    throw std::runtime_error(fmt::format("rank 0 did not answer at {} in time: {}",
                                         settings_.coordinator.at(0).text(), describe(*failure)));
  }

  void send_join() {
    Message message{
        .type = MessageType::join, .machine = settings_.machine, .arrival = settings_.arrival};
    message.arrival->port = port_;
    if (encode_message(message).size() > limits::frame_to_coordinator) {
      message.machine.reset();
    }
    control_->send(message);
  }

  // Rank 0 reports the ranks on its own machine by a loopback address, and a link-local address
  // with its own scope id. Neither is valid here, so both are taken from our connection to it.
  [[nodiscard]] Endpoint partner_in(const PairOrder& order) const {
    const bool beside_rank_0 = !order.address || order.address->is_loopback();
    const Ip ip = coordinator_ && beside_rank_0 ? coordinator_->ip : order.address.value_or(Ip{});
    const int scope = coordinator_ ? coordinator_->scope : order.scope;
    return {ip.is_link_local_v6() ? fmt::format("{}%{}", ip.text(), scope) : ip.text(), order.port};
  }

  void begin_test(std::uint32_t round, const PairOrder& order) {
    round_ = round;
    const auto deadline = settings_.deadline.earlier(
        Deadline::after_seconds(std::clamp(order.seconds, 0.0, longest_order_s)));
    test_deadline_ = settings_.deadline.within(Milliseconds(deadline.milliseconds_left()) +
                                               limits::idle_timeout);
    tester_.emplace([&](Channel& parent) {
      const auto report = settings_.test_partner(partner_in(order), session_.secret, deadline);
      require(parent.send(pack(report), Deadline::after(limits::idle_timeout)));
    });
  }

  void end_test() {
    const auto frame = tester_->channel().receive(Deadline::after(Seconds(1)));
    const PairReport report =
        frame ? unpack<PairReport>(*frame)
              : PairReport{PairFailure{
                    PathFault::unknown,
                    "the test process: " + tester_->stop_and_diagnose(frame.error()).detail}};
    tester_.reset();
    control_->send({.type = MessageType::report, .test = round_, .report = report});
  }

  const MemberSettings& settings_;
  SessionSettings session_ = settings_.session;
  std::optional<SocketAddress> coordinator_;
  std::optional<ControlConnection> control_;
  std::optional<Worker> server_;
  std::optional<Worker> tester_;
  std::uint16_t port_ = 0;
  std::uint32_t round_ = 0;
  Deadline test_deadline_ = Deadline::never();
};

}  // namespace

void run_mesh_member(const MemberSettings& settings, Descriptor own_socket) {
  MeshMember member(settings);
  try {
    member.join(std::move(own_socket));
    if (const auto failure = attempt([&] { member.follow_orders(); })) {
      throw std::runtime_error("rank 0 was lost, so there is no report: " + describe(*failure));
    }
  } catch (const Refused& refused) {
    throw std::runtime_error(fmt::format("cannot join rank 0 at {}: {}",
                                         settings.coordinator.at(0).text(), refused.what()));
  }
}

}  // namespace rdmadoctor
