#include "probes/traffic/rsocket_end.hpp"

#include <fcntl.h>

#include "probes/system/random.hpp"
#include "probes/system/worker.hpp"
#include "probes/traffic/activity.hpp"
#include "probes/traffic/histogram.hpp"
#include "probes/traffic/payload.hpp"
#include "probes/verbs/local_port.hpp"

namespace rdmadoctor {

RsocketEnd::Socket::Socket(int fd) : fd_(fd) {
  if (fd < 0) {
    throw CallFailed(Call::rsocket, errno);
  }
  cm().rfcntl(fd, F_SETFL, O_NONBLOCK);
}

RsocketEnd::Socket::~Socket() {
  announce_step("rclose");
  load_cm().rclose(fd_);
}

RsocketEnd::RsocketEnd(TestPlan plan, Role role, EndResult& result)
    : plan_(std::move(plan)), role_(role), result_(result), info_{.seed = random_number()} {
  if (!plan_.local.ip || !plan_.remote.ip) {
    throw CallFailed(Call::rsocket, EADDRNOTAVAIL, "both ends need an IP address");
  }
  auto& socket = role == Role::responder ? listener_ : stream_;
  RawAddress own;
  int fd = -1;
  bind_to_free_port([&] {
    announce_step(Call::rsocket);
    own = RawAddress({*plan_.local.ip, 0, plan_.local.ifindex});
    fd = socket.emplace(cm().rsocket(own.family(), SOCK_STREAM, 0)).fd();
    require("rbind", cm().rbind(fd, own.get(), own.length()));
    require("rgetsockname", cm().rgetsockname(fd, own.get(), &own.length()));
    return plan_.local.fabric == Fabric::iwarp ? own.get() : nullptr;
  });
  if (role == Role::responder) {
    require("rlisten", cm().rlisten(fd, 1));
    info_.listening_port = SocketAddress::from(own.get()).value().port;
  }
  result_.stage = Stage::connect;
}

void RsocketEnd::await(const char* call, const Socket& socket, short events) const {
  announce_step(call);
  report_progress();
  pollfd watched{socket.fd(), events, 0};
  const int ready = cm().rpoll(&watched, 1, static_cast<int>(plan_.spec.patience_ms));
  if (ready <= 0) {
    throw ready == 0 ? CallFailed(call, ETIMEDOUT, "no answer") : CallFailed(call, errno);
  }
}

// This polls with a zero timeout, because a sleeping rpoll can miss what librdmacm's own thread has
// done, and after one has timed out, the next may never return.
void RsocketEnd::await_connection(Call call, const Socket& socket, short events,
                                  const std::function<void()>& while_waiting) const {
  announce_step(call);
  const auto deadline = Deadline::after(Milliseconds(plan_.spec.patience_ms));
  pollfd watched{socket.fd(), events, 0};
  while (cm().rpoll(&watched, 1, 0) <= 0) {
    if (deadline.passed()) {
      throw CallFailed(call, ETIMEDOUT, "no answer");
    }
    if (while_waiting) {
      while_waiting();
    }
    report_progress();
    poll(nullptr, 0, 2);
  }
}

void RsocketEnd::connect_to(const ConnectionInfo& remote) {
  announce_step(Call::rconnect);
  const Socket& socket = stream_.value();

  RawAddress address({plan_.remote.ip.value(), remote.listening_port, plan_.local.ifindex});
  int error = cm().rconnect(socket.fd(), address.get(), address.length()) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    await_connection(Call::rconnect, socket, POLLOUT, {});
    socklen_t length = sizeof error;
    cm().rgetsockopt(socket.fd(), SOL_SOCKET, SO_ERROR, &error, &length);
  }
  require(Call::rconnect, error);
}

void RsocketEnd::accept_client(const std::function<void()>& while_waiting) {
  await_connection(Call::raccept, listener_.value(), POLLIN, while_waiting);
  RawAddress client;
  const int fd = cm().raccept(listener_->fd(), client.get(), &client.length());
  if (fd < 0) {
    throw CallFailed(Call::raccept, errno);
  }
  stream_.emplace(fd);
  if (SocketAddress::from(client.get()).value_or(SocketAddress{}).ip != plan_.remote.ip) {
    throw CallFailed(Call::raccept, EACCES, "the connection is not from the client");
  }
}

void RsocketEnd::connect(const ConnectionInfo& remote, const std::function<void()>& while_waiting) {
  remote_seed_ = remote.seed;
  if (role_ == Role::initiator) {
    connect_to(remote);
  } else {
    accept_client(while_waiting);
  }
  result_.stage = Stage::run;
}

void RsocketEnd::send(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto count = cm().rsend(stream_.value().fd(), bytes.data(), bytes.size(), 0);
    if (count > 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      await("rsend", *stream_, POLLOUT);
    } else {
      throw CallFailed("rsend", errno);
    }
  }
}

void RsocketEnd::receive(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto count = cm().rrecv(stream_.value().fd(), bytes.data(), bytes.size(), 0);
    if (count > 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (count < 0 && errno == EAGAIN) {
      await("rrecv", *stream_, POLLIN);
    } else {
      throw CallFailed("rrecv", count == 0 ? ECONNRESET : errno);
    }
  }
}

// The last message is all zeros, which no payload is, and is answered with one byte.
void RsocketEnd::run_initiator() {
  const TestSpec& spec = plan_.spec;
  const bool echoes = spec.kind != TestKind::bandwidth;
  std::vector<std::byte> out(spec.size);
  std::vector<std::byte> back(spec.size);
  Histogram histogram;
  fill_payload(out, info_.seed);
  const auto began = Clock::now();
  do {
    report_progress();
    const auto posted = Clock::now();
    send(out);
    ++result_.timed;
    if (echoes) {
      receive(back);
      histogram.add(nanoseconds_in(Clock::now() - posted));
      ++(back == out ? result_.intact : result_.corrupt);
      fill_payload(out, info_.seed + result_.timed);
    }
  } while (result_.timed != spec.iterations &&
           (spec.duration_ms == 0 || Clock::now() - began < Milliseconds(spec.duration_ms)));
  std::ranges::fill(out, std::byte{0});
  send(out);
  receive(std::span(back).first(1));
  result_.elapsed_ns = nanoseconds_in(Clock::now() - began);
  result_.sent = result_.timed += echoes ? 0 : 1;
  result_.round_trips = histogram.summary();
}

void RsocketEnd::run_responder() {
  const bool echoes = plan_.spec.kind != TestKind::bandwidth;
  std::vector<std::byte> message(plan_.spec.size);
  std::vector<std::byte> previous(plan_.spec.size);
  for (receive(message); message.back() != std::byte{0}; receive(message)) {
    report_progress();
    if (echoes) {
      send(message);
    }
    std::swap(message, previous);
  }
  send(std::span(message).first(1));
  if (!echoes) {
    ++(holds_payload(previous, remote_seed_) ? result_.intact : result_.corrupt);
  }
}

void RsocketEnd::run() {
  if (role_ == Role::initiator) {
    run_initiator();
  } else {
    run_responder();
  }
  result_.stage = Stage::done;
}

}  // namespace rdmadoctor
