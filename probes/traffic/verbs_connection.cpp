#include "probes/system/random.hpp"
#include "probes/system/worker.hpp"
#include "probes/traffic/connection.hpp"
#include "probes/traffic/path.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint32_t psn_mask = 0xffffff;

void modify(ibv_qp* qp, const char* call, ibv_qp_attr attributes, int mask) {
  announce_step(call);
  require(call, ibv().modify_qp(qp, &attributes, mask | IBV_QP_STATE));
}

class VerbsConnection final : public Connection {
 public:
  VerbsConnection(const TestPlan& plan, Role role)
      : path_(make_path(plan.local, plan.remote, plan.spec)),
        context_(open_device(plan.local.device)),
        station_(context_.get(), plan, role) {
    for (std::uint32_t lane = 0; lane < plan.spec.qps; ++lane) {
      create_queue_pair();
    }
  }

  Station& station() override { return station_; }
  std::uint32_t path_mtu() override { return mtu_bytes(path_.mtu); }
  std::vector<Lane> finish() override { return lanes_; }

  Card card() override {
    Card card = station_.card();
    card.psn = psn_;
    for (const auto& pair : pairs_) {
      card.qp_numbers.push_back(pair->qp_num);
    }
    return card;
  }

  void begin(const Card& remote, int /*abort_fd*/) override {
    if (remote.qp_numbers.size() != pairs_.size()) {
      throw CallFailed("connecting", EPROTO, "the two ends have different numbers of queue pairs");
    }
    if (datagrams()) {
      announce_step("ibv_create_ah");
      destination_.reset(
          require("ibv_create_ah", ibv().create_ah(station_.domain(), &path_.address)));
    }
    for (std::size_t lane = 0; lane < pairs_.size(); ++lane) {
      lanes_.push_back({pairs_[lane].get(), destination_.get(), remote.qp_numbers[lane]});
      if (datagrams()) {
        start_datagrams(lanes_.back());
      } else {
        start_reliable(lanes_.back(), remote);
      }
    }
  }

 private:
  [[nodiscard]] bool datagrams() const { return station_.spec().transport == Transport::ud; }

  void create_queue_pair() {
    announce_step("ibv_create_qp");
    auto& pair = pairs_.emplace_back();
    station_.create_queue_pair("ibv_create_qp", [&](ibv_qp_init_attr& attributes) {
      pair.reset(ibv().create_qp(station_.domain(), &attributes));
      return pair != nullptr;
    });
    modify(pair.get(), "ibv_modify_qp to INIT",
           {.qp_state = IBV_QPS_INIT,
            .qkey = datagram_key,
            .qp_access_flags = station_.remote_access(),
            .pkey_index = path_.pkey_index,
            .port_num = path_.address.port_num},
           IBV_QP_PKEY_INDEX | IBV_QP_PORT | (datagrams() ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
  }

  void start_datagrams(const Lane& lane) const {
    modify(lane.qp, "ibv_modify_qp to RTR", {.qp_state = IBV_QPS_RTR}, 0);
    modify(lane.qp, "ibv_modify_qp to RTS", {.qp_state = IBV_QPS_RTS, .sq_psn = psn_},
           IBV_QP_SQ_PSN);
  }

  void start_reliable(const Lane& lane, const Card& remote) const {
    modify(lane.qp, "ibv_modify_qp to RTR",
           {.qp_state = IBV_QPS_RTR,
            .path_mtu = path_.mtu,
            .rq_psn = remote.psn & psn_mask,
            .dest_qp_num = lane.remote_qp,
            .ah_attr = path_.address,
            .max_dest_rd_atomic = station_.reads_accepted(),
            .min_rnr_timer = rnr_delay_640_us},
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    modify(lane.qp, "ibv_modify_qp to RTS",
           {.qp_state = IBV_QPS_RTS,
            .sq_psn = psn_,
            .max_rd_atomic = station_.reads_to_start(remote),
            .timeout = station_.spec().ack_timeout,
            .retry_cnt = retry_count,
            .rnr_retry = retry_for_ever},
           IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
               IBV_QP_RNR_RETRY);
  }

  Path path_;
  std::uint32_t psn_ = random_number() & psn_mask;
  std::shared_ptr<ibv_context> context_;
  Station station_;
  Owned<ibv_ah> destination_;
  std::vector<Owned<ibv_qp>> pairs_;
  std::vector<Lane> lanes_;
};

}  // namespace

std::unique_ptr<Connection> connect_by_verbs(const TestPlan& plan, Role role) {
  return std::make_unique<VerbsConnection>(plan, role);
}

}  // namespace rdmadoctor
