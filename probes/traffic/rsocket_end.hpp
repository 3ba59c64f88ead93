#pragma once

#include <functional>
#include <span>

#include "probes/system/deadline.hpp"
#include "probes/system/socket_address.hpp"
#include "probes/traffic/connection_info.hpp"
#include "probes/traffic/layout.hpp"

namespace rdmadoctor {

// One end of a test over rsockets, librdmacm's byte stream. Its calls wait for the other end, so
// the two need a thread or a process each.
class RsocketEnd {
 public:
  RsocketEnd(TestPlan plan, Role role, EndResult& result);

  [[nodiscard]] ConnectionInfo connection_info() const { return info_; }
  // `while_waiting` is called while a responder waits, and may throw to end the wait.
  void connect(const ConnectionInfo& remote, const std::function<void()>& while_waiting = {});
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
  void await_connection(Call call, const Socket& socket, short events,
                        const std::function<void()>& while_waiting) const;
  void connect_to(const ConnectionInfo& remote);
  void accept_client(const std::function<void()>& while_waiting);
  void send(std::span<const std::byte> bytes) const;
  void receive(std::span<std::byte> bytes) const;
  void run_initiator();
  void run_responder();

  TestPlan plan_;
  Role role_;
  EndResult& result_;
  ConnectionInfo info_;
  std::uint32_t remote_seed_ = 0;
  std::optional<Socket> listener_;
  std::optional<Socket> stream_;
};

}  // namespace rdmadoctor
