#pragma once

#include <memory>
#include <span>

#include "probes/system/result.hpp"
#include "probes/verbs/api.hpp"

namespace rdmadoctor {

struct ReleaseVerbs {
  void operator()(ibv_device** list) const { load_verbs().free_device_list(list); }
  void operator()(ibv_context* context) const { load_verbs().close_device(context); }
  void operator()(ibv_pd* pd) const { load_verbs().dealloc_pd(pd); }
  void operator()(ibv_mr* mr) const { load_verbs().dereg_mr(mr); }
  void operator()(ibv_comp_channel* channel) const { load_verbs().destroy_comp_channel(channel); }
  void operator()(ibv_cq* cq) const { load_verbs().destroy_cq(cq); }
  void operator()(ibv_qp* qp) const {
    // The error state flushes what is posted and refuses what still arrives.
    ibv_qp_attr stopped{.qp_state = IBV_QPS_ERR};
    load_verbs().modify_qp(qp, &stopped, IBV_QP_STATE);
    load_verbs().destroy_qp(qp);
  }
  void operator()(ibv_ah* address) const { load_verbs().destroy_ah(address); }
  void operator()(rdma_event_channel* channel) const { load_cm().destroy_event_channel(channel); }
  void operator()(rdma_addrinfo* list) const { load_cm().freeaddrinfo(list); }
  void operator()(rdma_cm_id* id) const {
    if (id->qp != nullptr) {
      load_cm().destroy_qp(id);
    }
    load_cm().destroy_id(id);
  }
};

template <class T>
using Owned = std::unique_ptr<T, ReleaseVerbs>;

// The list is made once per worker, because it costs a netlink query for every device.
std::span<ibv_device* const> verbs_devices();
ibv_device* find_verbs_device(std::string_view name);

// Reuses the context if the device is open already, because a cgroup may allow only one hca_handle.
std::shared_ptr<ibv_context> open_device(const std::string& name);
ibv_port_attr query_port(ibv_context* context, int port);
ibv_device_attr query_device(ibv_context* context);
Owned<ibv_pd> allocate_pd(ibv_context* context);
Owned<ibv_mr> register_memory(ibv_pd* pd, std::span<std::byte> memory, unsigned access);

}  // namespace rdmadoctor
