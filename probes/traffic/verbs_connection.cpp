#include "probes/system/random.hpp"
#include "probes/system/worker.hpp"
#include "probes/traffic/connection.hpp"
#include "probes/traffic/path.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint32_t psn_mask = 0xffffff;

void modify(ibv_qp* qp, const char* state, ibv_qp_attr attributes, int mask) {
  const Step step = fmt::format("{} to {}", name_of(Call::ibv_modify_qp), state);
  run_step(step, ibv().modify_qp, qp, &attributes, mask | IBV_QP_STATE);
}

class VerbsConnection final : public Connection {
 public:
  VerbsConnection(const TestPlan& plan, Role role)
      : path_(make_path(plan.local, plan.remote, plan.spec)),
        context_(open_device(plan.local.device)),
        resources_(context_.get(), plan, role) {
    for (std::uint32_t qp_index = 0; qp_index < plan.spec.qps; ++qp_index) {
      create_queue_pair();
    }
  }

  TestResources& resources() override { return resources_; }
  std::uint32_t path_mtu() override { return mtu_bytes(path_.mtu); }
  std::vector<ConnectedQp> finish() override { return connected_; }

  ConnectionInfo connection_info() override {
    ConnectionInfo info = resources_.connection_info();
    info.psn = psn_;
    for (const auto& qp : qps_) {
      info.qp_numbers.push_back(qp->qp_num);
    }
    return info;
  }

  void begin(const ConnectionInfo& remote, int /*abort_fd*/) override {
    if (remote.qp_numbers.size() != qps_.size()) {
      throw CallFailed("connecting", EPROTO, "the two ends have different numbers of queue pairs");
    }
    if (is_ud()) {
      ah_.reset(run_step(Call::ibv_create_ah, ibv().create_ah, resources_.pd(), &path_.address));
    }
    for (std::size_t qp_index = 0; qp_index < qps_.size(); ++qp_index) {
      connected_.push_back({qps_[qp_index].get(), ah_.get(), remote.qp_numbers[qp_index]});
      if (is_ud()) {
        connect_ud(connected_.back());
      } else {
        connect_rc(connected_.back(), remote);
      }
    }
  }

 private:
  [[nodiscard]] bool is_ud() const { return resources_.spec().transport == Transport::ud; }

  void create_queue_pair() {
    announce_step(Call::ibv_create_qp);
    auto& qp = qps_.emplace_back();
    resources_.create_queue_pair(Call::ibv_create_qp, [&](ibv_qp_init_attr& attributes) {
      qp.reset(ibv().create_qp(resources_.pd(), &attributes));
      return qp != nullptr;
    });
    modify(qp.get(), "INIT",
           {.qp_state = IBV_QPS_INIT,
            .qkey = ud_qkey,
            .qp_access_flags = resources_.remote_access(),
            .pkey_index = path_.pkey_index,
            .port_num = path_.address.port_num},
           IBV_QP_PKEY_INDEX | IBV_QP_PORT | (is_ud() ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
  }

  void connect_ud(const ConnectedQp& connected) const {
    modify(connected.qp, "RTR", {.qp_state = IBV_QPS_RTR}, 0);
    modify(connected.qp, "RTS", {.qp_state = IBV_QPS_RTS, .sq_psn = psn_}, IBV_QP_SQ_PSN);
  }

  void connect_rc(const ConnectedQp& connected, const ConnectionInfo& remote) const {
    modify(connected.qp, "RTR",
           {.qp_state = IBV_QPS_RTR,
            .path_mtu = path_.mtu,
            .rq_psn = remote.psn & psn_mask,
            .dest_qp_num = connected.remote_qp,
            .ah_attr = path_.address,
            .max_dest_rd_atomic = resources_.max_dest_rd_atomic(),
            .min_rnr_timer = rnr_delay_640_us},
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    modify(connected.qp, "RTS",
           {.qp_state = IBV_QPS_RTS,
            .sq_psn = psn_,
            .max_rd_atomic = resources_.max_rd_atomic(remote),
            .timeout = resources_.spec().ack_timeout,
            .retry_cnt = retry_count,
            .rnr_retry = rnr_retry_infinite},
           IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
               IBV_QP_RNR_RETRY);
  }

  Path path_;
  std::uint32_t psn_ = random_number() & psn_mask;
  std::shared_ptr<ibv_context> context_;
  TestResources resources_;
  Owned<ibv_ah> ah_;
  std::vector<Owned<ibv_qp>> qps_;
  std::vector<ConnectedQp> connected_;
};

}  // namespace

std::unique_ptr<Connection> connect_by_verbs(const TestPlan& plan, Role role) {
  return std::make_unique<VerbsConnection>(plan, role);
}

}  // namespace rdmadoctor
