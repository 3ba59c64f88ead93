#pragma once

#include <functional>
#include <span>

#include "probes/system/deadline.hpp"
#include "probes/system/socket_address.hpp"
#include "probes/traffic/card.hpp"
#include "probes/traffic/layout.hpp"

namespace rdmadoctor {

// One end of a test over rsockets, librdmacm's byte stream. Its calls wait for the other end, so
// the two need a thread or a process each.
class RsocketEnd {
 public:
  RsocketEnd(TestPlan plan, Role role, EndResult& result);

  [[nodiscard]] Card card() const { return card_; }
  // `meanwhile` is called while a responder waits, and may throw to end the wait.
  void connect(const Card& remote, const std::function<void()>& meanwhile = {});
  void run();

 private:
  class Socket {
   public:
    explicit Socket(int fd);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket();

    [[nodiscard]] int fd() const { return fd_; }

   private:
    int fd_;
  };

  void await(const char* call, const Socket& socket, short events) const;
  void await_connection(const char* call, const Socket& socket, short events,
                        const std::function<void()>& meanwhile) const;
  void dial(const Card& remote);
  void pick_up(const std::function<void()>& meanwhile);
  void send(std::span<const std::byte> bytes) const;
  void receive(std::span<std::byte> bytes) const;
  void lead();
  void follow();

  TestPlan plan_;
  Role role_;
  EndResult& result_;
  Card card_;
  std::uint32_t remote_seed_ = 0;
  std::optional<Socket> listener_;
  std::optional<Socket> stream_;
};

}  // namespace rdmadoctor
