#include "probes/peer/client.hpp"

#include "probes/host/routes.hpp"
#include "probes/peer/handshake.hpp"
#include "probes/peer/limits.hpp"
#include "probes/peer/tcp.hpp"
#include "probes/system/jobs.hpp"

namespace rdmadoctor {

PeerClient::PeerClient(ClientSettings settings, const Machine& machine, PeerRun& record)
    : settings_(std::move(settings)),
      record_(record),
      control_(connect(), limits::frame_to_client),
      relay_(control_, machine, Role::initiator) {
  record_.stage = ControlStage::greet;
  record_.seen_here = control_.addresses(false);
  handshake();
  record_.stage = ControlStage::test;
}

Descriptor PeerClient::connect() {
  const auto addresses = addresses_of(settings_.endpoint, settings_.deadline);
  record_.stage = ControlStage::connect;
  std::optional<Failure> first_failure;
  for (const auto& address : addresses) {
    auto socket = connect_tcp(address, settings_.deadline);
    // ECONNREFUSED tells the user more than another address's lack of a route, so it is kept.
    if (socket || !first_failure || socket.error().error == ECONNREFUSED) {
      record_.address = address.ip;
      if (socket) {
        return std::move(*socket);
      }
      first_failure = socket.error();
    }
  }
  throw CallFailed(first_failure.value_or(Failure{"getaddrinfo", EADDRNOTAVAIL}));
}

void PeerClient::handshake() {
  const Hello server = control_.expect_hello(settings_.deadline).hello.value();
  const Hello own = own_hello(settings_.release);
  const auto conflict = version_conflict(server);
  record_.release = server.release;
  control_.send(answer_hello(server, own, settings_.secret));
  if (conflict) {
    throw Refused(*conflict);
  }
  const auto deadline = settings_.deadline.within(limits::turn + limits::survey);
  auto answer = control_.receive(deadline);
  if (answer && answer->type == MessageType::wait) {
    settings_.on_wait();
    answer = control_.receive(deadline);
  }
  if (!answer || answer->type != MessageType::welcome) {
    throw CallFailed("handshake", answer ? EPROTO : ETIMEDOUT,
                     "the other end did not send its facts");
  }
  check_server_proof(server, own, settings_.secret, answer->proof);
  record_.secret_unused = !server.needs_secret && !settings_.secret.empty();
  record_.machine = std::move(answer->machine);
  record_.seen_there = answer->addresses;
  record_.tests_empty_messages = server.empty_messages;
}

void PeerClient::look_up_routes(std::vector<Route> routes) {
  const auto look_up = [&] {
    for (auto& route : routes) {
      route = look_up_route_from(route.source.value(), route.ifindex, route.destination);
    }
    return routes;
  };
  if (!routes.empty()) {
    record_.routes = run_job({}, settings_.deadline, look_up).value_or(std::vector<Route>());
  }
}

void PeerClient::try_own_address_of_server() {
  const ControlAddresses& there = record_.seen_there.value();
  // The server names this address, so it is tried only if it is one that the server offers for
  // RDMA.
  const bool is_offered = record_.machine.value().network.holding(there.server) != nullptr &&
                          !there.server.is_loopback();
  if (is_offered && record_.address != there.server) {
    control_.send({MessageType::heartbeat});
    record_.reaches_own_address =
        connect_tcp({there.server, there.server_port}, settings_.deadline.within(Seconds(2)))
            .has_value();
  }
}

std::uint64_t PeerClient::paused_ms() const {
  return static_cast<std::uint64_t>(
      std::chrono::floor<Milliseconds>(control_.longest_pause()).count());
}

TestRecord PeerClient::run_test(TestPlan plan) {
  // A server demands a time limit on every measurement, even one that counts messages.
  if (plan.spec.duration_ms == 0 && is_measurement(plan.spec.kind)) {
    plan.spec.duration_ms = limits::duration_ms;
  }
  // The server would refuse this too, but only after we had pinned the memory.
  if (auto reason = limits::reason_to_refuse(plan); !reason.empty()) {
    throw Refused({RefusalCode::limit, std::move(reason)});
  }
  return relay_.run({.type = MessageType::test, .test = ++tests_, .plan = plan}, settings_.deadline,
                    settings_.on_wait);
}

void PeerClient::send_bye(std::string verdict) {
  control_.send_last({.type = MessageType::bye, .text = std::move(verdict)});
}

}  // namespace rdmadoctor
