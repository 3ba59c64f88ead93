#include "probes/traffic/completions.hpp"

#include "probes/base/text.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {

Completions::Completions(ibv_context* context, int send_entries, int receive_entries) {
  announce_step(Call::ibv_create_cq);
  channel_.reset(require(Call::ibv_create_comp_channel, ibv().create_comp_channel(context)));
  const auto create = [&](int entries) {
    return ibv().create_cq(context, std::max(entries, 1), nullptr,
                           has_events_ ? channel_.get() : nullptr, 0);
  };
  queues_[sends].reset(create(send_entries));
  // Some adapters, such as the first EFAs, raise no completion events.
  if (!queues_[sends] && (errno == EOPNOTSUPP || errno == EINVAL)) {
    has_events_ = false;
    queues_[sends].reset(create(send_entries));
  }
  require(Call::ibv_create_cq, get(sends));
  queues_[receives].reset(require(Call::ibv_create_cq, create(receive_entries)));
}

std::span<const ibv_wc> Completions::checked(int count) {
  if (count < 0) {
    throw CallFailed(Call::ibv_poll_cq, EIO);
  }
  const std::span completions(batch_.data(), static_cast<std::size_t>(count));
  for (const ibv_wc& completion : completions) {
    if (completion.status != IBV_WC_SUCCESS) {
      throw_first_error(completion);
    }
  }
  return completions;
}

void Completions::throw_first_error(ibv_wc seen) {
  for (const Queue queue : {sends, receives}) {
    ibv_wc other{};
    while (seen.status == IBV_WC_WR_FLUSH_ERR && ibv_poll_cq(get(queue), 1, &other) > 0) {
      seen = other.status != IBV_WC_SUCCESS ? other : seen;
    }
  }
  auto detail =
      fmt::format("{} (status {}", ibv().wc_status_str(seen.status), static_cast<int>(seen.status));
  detail += seen.vendor_err != 0 ? fmt::format(", vendor error {:#x})", seen.vendor_err) : ")";
  throw CallFailed("completion", seen.status == IBV_WC_RETRY_EXC_ERR ? ETIMEDOUT : EIO, detail);
}

bool Completions::arm(Queue queue) {
  if (std::exchange(armed_[queue], true)) {
    return false;
  }
  has_events_ = ibv_req_notify_cq(get(queue), 0) == 0;
  return true;
}

void Completions::consume_event() {
  ibv_cq* queue = nullptr;
  void* unused_context = nullptr;
  require("ibv_get_cq_event", ibv().get_cq_event(channel_.get(), &queue, &unused_context));
  ibv().ack_cq_events(queue, 1);
  armed_[queue == get(sends) ? sends : receives] = false;
}

}  // namespace rdmadoctor
