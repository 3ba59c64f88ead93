#include "probes/traffic/rings.hpp"

namespace rdmadoctor {

SendRing::SendRing(TestResources& resources, const ConnectedQp& connected,
                   const ConnectionInfo& remote, From from, std::uint64_t id_of_one)
    : qp_(connected.qp),
      flags_((resources.inline_size() >= resources.spec().size ? IBV_SEND_INLINE : 0) |
             (resources.spec().transport == Transport::ud ? IBV_SEND_SIGNALED : 0)) {
  const Op op = resources.spec().op;
  for (std::uint32_t at = 0; at < size; ++at) {
    sges_[at] = resources.sge_for(from == From::sinks ? resources.sink(at) : resources.source(at));
    ibv_send_wr& request = requests_[at];
    request.wr_id = id_of_one;
    request.next = &requests_[(at + 1) % size];
    request.sg_list = &sges_[at];
    request.num_sge = 1;
    request.send_flags = flags_;
    if (op == Op::send) {
      request.opcode = IBV_WR_SEND;
      request.wr.ud = {connected.ah, connected.remote_qp, ud_qkey};
    } else {
      request.opcode = op == Op::read ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
      const auto first = op == Op::read ? remote.first_source : remote.first_sink;
      request.wr.rdma = {first + (at % std::max(remote.slots, 1U)) * remote.stride, remote.rkey};
    }
  }
}

ReceiveRing::ReceiveRing(TestResources& resources, const ConnectedQp& connected, std::uint64_t id)
    : qp_(connected.qp), list_(std::clamp(resources.layout().receive_depth / 4, 1U, size)) {
  const std::size_t header = resources.spec().transport == Transport::ud ? Layout::grh_bytes : 0;
  for (std::uint32_t at = 0; at < size; ++at) {
    const auto slot = resources.sink(at);
    sges_[at] = resources.sge_for({slot.data() - header, slot.size() + header});
    requests_[at] = {id, &requests_[(at + 1) % size], &sges_[at], 1};
  }
  while (const auto missing = resources.layout().receive_depth - posted_) {
    post(static_cast<std::uint32_t>(std::min<std::uint64_t>(missing, size)));
  }
}

void ReceiveRing::post(std::uint32_t count) {
  ibv_recv_wr& first = requests_[next_];
  ibv_recv_wr& last = requests_[(next_ + count - 1) % size];
  next_ = (next_ + count) % size;
  last.next = nullptr;
  ibv_recv_wr* bad_wr = nullptr;
  const int status = ibv_post_recv(qp_, &first, &bad_wr);
  last.next = &requests_[next_];
  require(Call::ibv_post_recv, status);
  posted_ += count;
}

}  // namespace rdmadoctor
