#include "probes/verbs/cm_events.hpp"

#include "probes/base/text.hpp"
#include "probes/system/wait.hpp"
#include "probes/system/worker.hpp"

namespace rdmadoctor {
namespace {

constexpr int resolve_timeout_ms = 2000;
constexpr auto resolve_wait = Milliseconds(resolve_timeout_ms + 2000);

}  // namespace

// A positive status is the connection manager's reason for a reject, not an errno.
Failure unexpected_event(Call call, const CmEvent& event) {
  const char* name = cm().event_str(event.type);
  if (event.status < 0) {
    return {call, -event.status, fmt::format("{}, {}", name, errno_text(-event.status))};
  }
  return {call, event.type == RDMA_CM_EVENT_REJECTED ? ECONNREFUSED : EPROTO,
          fmt::format("{}, status {}", name, event.status)};
}

CmEvents::CmEvents() {
  channel_.reset(run_step(Call::rdma_create_event_channel, cm().create_event_channel));
}

Owned<rdma_cm_id> CmEvents::create_id(rdma_port_space space) {
  rdma_cm_id* id = nullptr;
  require(Call::rdma_create_id, cm().create_id(channel_.get(), &id, nullptr, space));
  return Owned<rdma_cm_id>(id);
}

CmEvent CmEvents::next(Call call, Deadline deadline) {
  announce_step(call);
  if (deadline.passed() || !wait_for(fd(), POLLIN, deadline)) {
    throw CallFailed(call, ETIMEDOUT, "no answer");
  }
  rdma_cm_event* raw = nullptr;
  require("rdma_get_cm_event", cm().get_cm_event(channel_.get(), &raw));
  CmEvent event{raw->event, raw->status, raw->id, {}};
  if (raw->event == RDMA_CM_EVENT_CONNECT_REQUEST && raw->param.conn.private_data != nullptr) {
    event.private_data.assign(static_cast<const char*>(raw->param.conn.private_data),
                              raw->param.conn.private_data_len);
  }
  cm().ack_cm_event(raw);
  return event;
}

void CmEvents::expect(Call call, rdma_cm_event_type type) {
  if (const auto event = next(call, Deadline::after(resolve_wait)); event.type != type) {
    throw CallFailed(unexpected_event(call, event));
  }
}

void CmEvents::resolve_address(rdma_cm_id* id, sockaddr* source, sockaddr* destination) {
  run_step(Call::rdma_resolve_addr, cm().resolve_addr, id, source, destination, resolve_timeout_ms);
  expect(Call::rdma_resolve_addr, RDMA_CM_EVENT_ADDR_RESOLVED);
}

void CmEvents::resolve_route(rdma_cm_id* id) {
  run_step(Call::rdma_resolve_route, cm().resolve_route, id, resolve_timeout_ms);
  expect(Call::rdma_resolve_route, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

}  // namespace rdmadoctor
