#pragma once

#include "probes/system/deadline.hpp"
#include "probes/system/socket_address.hpp"
#include "probes/verbs/handles.hpp"

namespace rdmadoctor {

struct CmEvent {
  rdma_cm_event_type type;
  int status;
  rdma_cm_id* id;
  std::string private_data;
};

Failure unexpected_event(Call call, const CmEvent& event);

// An rdma_cm event channel on which every wait has a deadline.
class CmEvents {
 public:
  CmEvents();

  Owned<rdma_cm_id> create_id(rdma_port_space space = RDMA_PS_TCP);

  // Throws CallFailed, in the name of `call`, if the deadline passes first.
  CmEvent next(Call call, Deadline deadline);

  void resolve_address(rdma_cm_id* id, sockaddr* source, sockaddr* destination);
  void resolve_route(rdma_cm_id* id);

  [[nodiscard]] int fd() const { return channel_->fd; }

 private:
  void expect(Call call, rdma_cm_event_type type);

  Owned<rdma_event_channel> channel_;
};

}  // namespace rdmadoctor
