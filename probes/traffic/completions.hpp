#pragma once

#include "probes/verbs/handles.hpp"

namespace rdmadoctor {

// One end's send and receive CQs, and the completion channel on which it can sleep.
class Completions {
 public:
  enum Queue : std::uint8_t { sends, receives };

  Completions(ibv_context* context, int send_entries, int receive_entries);

  // Returns successful completions only. It throws the first real error, in preference to a flush.
  std::span<const ibv_wc> poll(Queue queue) {
    const int count = ibv_poll_cq(get(queue), static_cast<int>(batch_.size()), batch_.data());
    if (count == 0) {
      return {};
    }
    return checked(count);
  }

  // Returns true if the CQ was not yet armed. The caller must then poll once more before sleeping.
  bool arm(Queue queue);
  // Call this when fd() is readable.
  void consume_event();

  [[nodiscard]] bool has_events() const { return has_events_; }
  [[nodiscard]] int fd() const { return channel_->fd; }
  [[nodiscard]] ibv_cq* get(Queue queue) const { return queues_[queue].get(); }

 private:
  std::span<const ibv_wc> checked(int count);
  [[noreturn]] void throw_first_error(ibv_wc seen);

  Owned<ibv_comp_channel> channel_;
  std::array<Owned<ibv_cq>, 2> queues_;
  bool has_events_ = true;
  std::array<bool, 2> armed_{};
  std::array<ibv_wc, 64> batch_{};
};

}  // namespace rdmadoctor
