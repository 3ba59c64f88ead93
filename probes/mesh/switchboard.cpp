#include "probes/mesh/switchboard.hpp"

#include <fmt/format.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "probes/peer/greeting.hpp"
#include "probes/system/random.hpp"
#include "probes/system/wait.hpp"

namespace rdmadoctor {
namespace {

constexpr Switchboard::LineId listening_line = 0;
constexpr int lines_in_a_turn = 256;
constexpr int most_frames_at_once = 256;
constexpr std::size_t other_descriptors = 32;

void allow_descriptors(std::size_t count) {
  rlimit limit{};
  require("getrlimit", getrlimit(RLIMIT_NOFILE, &limit));
  if (limit.rlim_max < count) {
    throw std::runtime_error(fmt::format(
        "rank 0 needs {} open files, and its hard limit is {}: raise `ulimit -Hn` where it runs",
        count, limit.rlim_max));
  }
  limit.rlim_cur = std::max<rlim_t>(limit.rlim_cur, count);
  require("setrlimit", setrlimit(RLIMIT_NOFILE, &limit));
}

}  // namespace

Switchboard::Switchboard(const Listener& listener, std::size_t callers, std::string secret,
                         std::string release, Operator handlers)
    : listener_(listener),
      most_lines_(callers + limits::connections),
      secret_(std::move(secret)),
      release_(std::move(release)),
      run_nonce_(to_hex(random_bytes(16))),
      operator_(std::move(handlers)),
      poller_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!poller_) {
    throw CallFailed("epoll_create1", errno);
  }
  allow_descriptors(most_lines_ + other_descriptors);
  watch(listener.socket.get(), listening_line);
}

void Switchboard::watch(int fd, LineId id) {
  epoll_event event{.events = EPOLLIN, .data = {.u64 = id}};
  require("epoll_ctl", epoll_ctl(poller_.get(), EPOLL_CTL_ADD, fd, &event));
}

void Switchboard::adopt(Accepted connection) {
  if (lines_.size() >= most_lines_ && !callers_.empty()) {
    drop(*callers_.begin(), {"greeting", ETIMEDOUT, "it made way for another caller"});
  }
  const LineId id = ++last_id_;
  watch(connection.socket.get(), id);
  Line line{Channel(std::move(connection.socket), limits::frame_to_server), connection.from,
            own_hello(release_)};
  line.own.needs_secret = !secret_.empty();
  line.own.mesh = true;
  send(line, encode_message({.type = MessageType::hello, .hello = line.own}));
  lines_.emplace(id, std::move(line));
  callers_.insert(id);
}

// One rank that does not read must not hold up the others, so nothing here waits.
void Switchboard::send(Line& line, const std::string& payload) {
  if (!line.channel.send(payload, Deadline::after({}))) {
    shutdown(line.channel.fd(), SHUT_RDWR);
  }
}

void Switchboard::say(LineId id, const Message& message) {
  if (const auto found = lines_.find(id); found != lines_.end()) {
    send(found->second, encode_message(message));
  }
}

void Switchboard::drop(LineId id, const Failure& failure) {
  if (const auto entry = lines_.extract(id)) {
    // Closing is not enough where the socket has another descriptor.
    epoll_ctl(poller_.get(), EPOLL_CTL_DEL, entry.mapped().channel.fd(), nullptr);
    callers_.erase(id);
    operator_.lose(id, entry.mapped().from, failure);
  }
}

void Switchboard::accept_callers() {
  for (int count = 0; count < lines_in_a_turn; ++count) {
    auto accepted = accept_tcp(listener_);
    if (!accepted) {
      pause_until(Deadline::after(Milliseconds(accepted.error().error == EAGAIN ? 0 : 10)));
      return;
    }
    adopt(std::move(*accepted));
  }
}

void Switchboard::greet(Line& line, const Message& greeting) {
  if (greeting.type != MessageType::hello) {
    throw CallFailed("greeting", EPROTO, "the other end did not greet");
  }
  auto proof = admit_client(line.own, greeting, secret_);
  if (!greeting.hello.value().mesh) {
    throw Refused({RefusalCode::request, "this is rank 0 of `rdmadoctor mesh`, not `serve`"});
  }
  line.greeted = true;
  line.channel.set_frame_limit(limits::frame_to_coordinator);
  send(line, encode_message(
                 {.type = MessageType::invite, .proof = std::move(proof), .text = run_nonce_}));
}

void Switchboard::read_messages(LineId id, Line& line) {
  for (int count = 0; count < most_frames_at_once; ++count) {
    const auto frame = require(line.channel.try_receive());
    if (!frame) {
      return;
    }
    auto message = require(decode_message(*frame));
    if (message.refusal) {
      throw Refused(*message.refusal);
    }
    if (line.greeted) {
      operator_.hear(id, line.from, std::move(message));
    } else {
      greet(line, message);
    }
    line.last_heard = callers_.contains(id) ? line.last_heard : Clock::now();
  }
  throw CallFailed("receive", EPROTO, "too many messages without a purpose");
}

void Switchboard::hear(LineId id) {
  const auto found = lines_.find(id);
  if (found == lines_.end()) {
    return;
  }
  try {
    read_messages(id, found->second);
  } catch (const Refused& refused) {
    say(id, {.type = MessageType::refusal, .refusal = refused.refusal()});
    drop(id, {"joining", EACCES, refused.refusal().text});
  } catch (const CallFailed& error) {
    drop(id, error.failure());
  }
}

void Switchboard::beat() {
  const auto heartbeat = encode_message({MessageType::heartbeat});
  const auto overdue = Clock::now() - limits::mesh_silence;
  std::vector<LineId> silent;
  for (auto& [id, line] : lines_) {
    if (line.last_heard < overdue) {
      silent.push_back(id);
    }
    if (line.greeted) {
      send(line, heartbeat);
    }
  }
  for (const LineId id : silent) {
    hear(id);  // it may be we who were busy
    if (lines_.contains(id) && lines_.at(id).last_heard < overdue) {
      drop(id, {"receive", ETIMEDOUT,
                fmt::format("nothing came for {} s", limits::mesh_silence.count())});
    }
  }
  next_beat_ = Deadline::after(limits::heartbeat);
}

void Switchboard::turn(Deadline deadline) {
  wait_for(poller_.get(), POLLIN, deadline.earlier(next_beat_));
  std::array<epoll_event, lines_in_a_turn> events{};
  const int count = epoll_wait(poller_.get(), events.data(), lines_in_a_turn, 0);
  for (const auto& event : std::span(events).first(std::max(count, 0))) {
    if (const LineId id = event.data.u64; id == listening_line) {
      accept_callers();
    } else {
      hear(id);
    }
  }
  if (next_beat_.passed()) {
    beat();
  }
}

void Switchboard::close_down() {
  operator_ = {[](LineId, const SocketAddress&, const Message&) {},
               [](LineId, const SocketAddress&, const Failure&) {}};
  const auto bye = encode_message({MessageType::bye});
  for (auto& [id, line] : lines_) {
    send(line, bye);
  }
  const auto deadline = Deadline::after(Seconds(2));
  while (lines_.size() > callers_.size() && !deadline.passed()) {
    turn(deadline);
  }
}

}  // namespace rdmadoctor
