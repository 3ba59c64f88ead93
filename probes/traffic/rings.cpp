#include "probes/traffic/rings.hpp"

namespace rdmadoctor {

SendRing::SendRing(Station& station, const Lane& lane, const Card& remote, From from)
    : qp_(lane.qp), flags_(station.inline_size() >= station.spec().size ? IBV_SEND_INLINE : 0) {
  const Op op = station.spec().op;
  for (std::uint32_t at = 0; at < size; ++at) {
    pieces_[at] = station.describe(from == From::sinks ? station.sink(at) : station.source(at));
    ibv_send_wr& request = requests_[at];
    request.next = &requests_[(at + 1) % size];
    request.sg_list = &pieces_[at];
    request.num_sge = 1;
    request.send_flags = flags_;
    if (op == Op::send) {
      request.opcode = IBV_WR_SEND;
      request.wr.ud = {lane.destination, lane.remote_qp, datagram_key};
    } else {
      request.opcode = op == Op::read ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
      const auto first = op == Op::read ? remote.first_source : remote.first_sink;
      request.wr.rdma = {first + (at % std::max(remote.slots, 1U)) * remote.stride, remote.rkey};
    }
  }
}

ReceiveRing::ReceiveRing(Station& station, const Lane& lane, std::uint64_t id)
    : qp_(lane.qp), list_(std::clamp(station.layout().receive_depth / 4, 1U, size)) {
  const std::size_t header =
      station.spec().transport == Transport::ud ? Layout::datagram_header : 0;
  for (std::uint32_t at = 0; at < size; ++at) {
    const auto slot = station.sink(at);
    pieces_[at] = station.describe({slot.data() - header, slot.size() + header});
    requests_[at] = {id, &requests_[(at + 1) % size], &pieces_[at], 1};
  }
  while (const auto missing = station.layout().receive_depth - posted_) {
    post(static_cast<std::uint32_t>(std::min<std::uint64_t>(missing, size)));
  }
}

void ReceiveRing::post(std::uint32_t count) {
  ibv_recv_wr& first = requests_[next_];
  ibv_recv_wr& last = requests_[(next_ + count - 1) % size];
  next_ = (next_ + count) % size;
  last.next = nullptr;
  ibv_recv_wr* refused = nullptr;
  const int status = ibv_post_recv(qp_, &first, &refused);
  last.next = &requests_[next_];
  require("ibv_post_recv", status);
  posted_ += count;
}

}  // namespace rdmadoctor
