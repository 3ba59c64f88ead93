#pragma once

#include "probes/traffic/connection.hpp"

namespace rdmadoctor {

// Prebuilt send work requests, linked in a ring. Any run of them is posted in one ibv_post_send, by
// briefly setting the last one's `next` to null.
class SendRing {
 public:
  static constexpr std::uint32_t longest_list = Layout::most_slots;
  enum class From { sources, sinks };

  SendRing(TestResources& resources, const ConnectedQp& connected, const ConnectionInfo& remote,
           From from, std::uint64_t id_of_one = 0);
  SendRing(const SendRing&) = delete;
  SendRing& operator=(const SendRing&) = delete;

  // EFA refuses a request that is not signalled, so on UD every request is. All but the last of a
  // list then complete with `id_of_one`.
  [[nodiscard]] bool signals_all() const { return (flags_ & IBV_SEND_SIGNALED) != 0; }

  // If the last request of the list is signalled, its completion carries `id`.
  void post(std::uint32_t count, bool signalled, std::uint64_t id) {
    ibv_send_wr& first = requests_[next_];
    ibv_send_wr& last = requests_[(next_ + count - 1) % size];
    next_ = (next_ + count) % size;
    last.next = nullptr;
    last.wr_id = id;
    last.send_flags = flags_ | (signalled ? IBV_SEND_SIGNALED : 0);
    ibv_send_wr* bad_wr = nullptr;
    const int status = ibv_post_send(qp_, &first, &bad_wr);
    last.next = &requests_[next_];
    last.send_flags = flags_;
    require(Call::ibv_post_send, status);
  }

 private:
  static constexpr std::uint32_t size = Layout::most_slots;

  ibv_qp* qp_;
  unsigned flags_;
  std::uint32_t next_ = 0;
  std::array<ibv_send_wr, size> requests_{};
  std::array<ibv_sge, size> sges_{};
};

// A ring of receive work requests that keeps the receive queue full. Their wr_id is `id`.
class ReceiveRing {
 public:
  ReceiveRing(TestResources& resources, const ConnectedQp& connected, std::uint64_t id);
  ReceiveRing(const ReceiveRing&) = delete;
  ReceiveRing& operator=(const ReceiveRing&) = delete;

  void consumed_one() {
    if (++consumed_ == list_) {
      post(std::exchange(consumed_, 0));
    }
  }

  [[nodiscard]] std::uint64_t posted() const { return posted_; }
  // The byte_len that each receive completion should have.
  [[nodiscard]] std::uint32_t length() const { return sges_[0].length; }

 private:
  static constexpr std::uint32_t size = Layout::most_slots;
  void post(std::uint32_t count);

  ibv_qp* qp_;
  std::uint32_t list_;
  std::uint32_t next_ = 0;
  std::uint32_t consumed_ = 0;
  std::uint64_t posted_ = 0;
  std::array<ibv_recv_wr, size> requests_{};
  std::array<ibv_sge, size> sges_{};
};

}  // namespace rdmadoctor
