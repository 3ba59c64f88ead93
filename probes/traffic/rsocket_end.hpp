#pragma once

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
  void connect(const Card& remote, int abort_fd = -1);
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

  void await(const char* call, const Socket& socket, short events, int abort_fd = -1) const;
  void dial(const Card& remote);
  void pick_up(int abort_fd);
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
