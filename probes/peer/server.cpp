#include "probes/peer/server.hpp"

#include <deque>
#include <list>

#include "probes/base/pack.hpp"
#include "probes/base/text.hpp"
#include "probes/peer/limits.hpp"
#include "probes/peer/message.hpp"
#include "probes/system/wait.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

struct Client {
  Client(Accepted& accepted, const SessionSettings& settings)
      : name(accepted.from.text()),
        process(
            [&](Channel& server) {
              serve_client(server, Descriptor(accepted.socket.get()), settings);
            },
            accepted.socket.get()),
        socket(std::move(accepted.socket)) {}

  std::string name;
  Worker process;
  Descriptor socket;  // kept until the handshake is done, so that a full server can say so
  bool handshake_done = false;
  bool finished = false;
};

void refuse_as_busy(Descriptor socket, std::string text) {
  const Message message{.type = MessageType::refusal,
                        .refusal = Refusal{RefusalCode::busy, std::move(text)}};
  std::ignore = Channel(std::move(socket), 0).send(encode_message(message), Deadline::after({}));
}

std::string server_is_full() {
  return fmt::format("the server is full: it already has {} clients", limits::connections);
}

class Server {
 public:
  Server(const Listener& listener, const ServerSettings& settings)
      : listener_(listener), settings_(settings) {}

  void run() {
    restart_idle_time();
    while (!settings_.deadline.passed() && !(settings_.once && served_ > 0)) {
      const bool idle = std::ranges::none_of(clients_, &Client::handshake_done);
      if (idle && idle_until_.passed()) {
        settings_.log("no client came in time");
        return;
      }
      std::vector<pollfd> watched{{listener_.socket.get(), POLLIN, 0}};
      for (auto& client : clients_) {
        watched.push_back({client.process.channel().fd(), POLLIN, 0});
      }
      wait_for(watched, idle ? settings_.deadline.earlier(idle_until_) : settings_.deadline);
      for (auto& client : clients_) {
        receive_events(client);
      }
      clients_.remove_if([](const Client& client) { return client.finished; });
      grant_turn();
      if (watched[0].revents != 0) {
        accept();
      }
    }
  }

  [[nodiscard]] std::size_t served() const { return served_; }

 private:
  void restart_idle_time() {
    if (settings_.idle_timeout_s) {
      idle_until_ = Deadline::after_seconds(*settings_.idle_timeout_s);
    }
  }

  // At the limit, drops a connection that has sent no hello, so idle ones cannot lock clients out.
  bool make_room() {
    if (clients_.size() < limits::connections) {
      return true;
    }
    const auto silent = std::ranges::find(clients_, false, &Client::handshake_done);
    if (silent == clients_.end()) {
      return false;
    }
    settings_.log(silent->name + " dropped: it had sent no hello, and the server is full");
    Descriptor socket = std::move(silent->socket);
    clients_.erase(silent);
    refuse_as_busy(std::move(socket), server_is_full());
    return true;
  }

  void accept() {
    auto accepted = accept_tcp(listener_);
    if (!accepted) {
      pause_until(Deadline::after(Milliseconds(accepted.error().error == EAGAIN ? 0 : 100)));
      return;
    }
    auto reason = server_is_full();
    if (make_room()) {
      const auto failure = attempt([&] { clients_.emplace_back(*accepted, settings_.session); });
      if (!failure) {
        return;
      }
      reason = describe(*failure);
    }
    settings_.log(fmt::format("{} refused: {}", accepted->from.text(), reason));
    refuse_as_busy(std::move(accepted->socket), reason);
  }

  void receive_events(Client& client) {
    while (!client.finished) {
      const auto frame = client.process.channel().try_receive();
      if (!frame) {
        const auto incident = client.process.stop_and_diagnose(frame.error());
        finish(client, fmt::format("dropped: its process {} {}", incident.detail, incident.output));
      } else if (*frame) {
        handle_event(unpack<SessionEvent>(**frame), client);
      } else {
        return;
      }
    }
  }

  void handle_event(const SessionEvent& event, Client& client) {
    switch (event.kind) {
      case SessionEvent::Kind::handshake_done:
        client.handshake_done = true;
        client.socket = {};
        return settings_.log(client.name + " connected");
      case SessionEvent::Kind::wants_turn:
        return queue_.push_back(&client);
      case SessionEvent::Kind::ends_turn:
        return leave_queue(client);
      case SessionEvent::Kind::finished:
        return finish(client, event.text);
    }
  }

  void finish(Client& client, const std::string& how) {
    settings_.log(fmt::format("{} {}", client.name, how));
    leave_queue(client);
    client.finished = true;
    if (client.handshake_done) {
      ++served_;
      restart_idle_time();
    }
  }

  void leave_queue(const Client& client) {
    std::erase(queue_, &client);
    measuring_ = measuring_ == &client ? nullptr : measuring_;
  }

  void grant_turn() {
    if (measuring_ == nullptr && !queue_.empty()) {
      measuring_ = queue_.front();
      queue_.pop_front();
      std::ignore = measuring_->process.channel().send("", Deadline::after(Seconds(1)));
    }
  }

  const Listener& listener_;
  const ServerSettings& settings_;
  std::list<Client> clients_;
  std::deque<Client*> queue_;
  Client* measuring_ = nullptr;
  Deadline idle_until_ = Deadline::never();
  std::size_t served_ = 0;
};

}  // namespace

std::size_t run_server(const Listener& listener, const ServerSettings& settings) {
  Server server(listener, settings);
  try {
    server.run();
  } catch (const Interrupted&) {
    settings.log("stopping");
  }
  return server.served();
}

}  // namespace rdmadoctor
