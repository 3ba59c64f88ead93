#include "probes/traffic/test_end.hpp"

#include "probes/base/text.hpp"

namespace rdmadoctor {

TestEnd::TestEnd(const TestPlan& plan, Role role, EndResult& result)
    : spec_(plan.spec),
      result_(result),
      connection_(spec_.connect == Connect::cm ? connect_by_cm(plan, role)
                                               : connect_by_verbs(plan, role)) {
  result_.stage = Stage::connect;
}

void TestEnd::begin_connecting(const ConnectionInfo& remote, int abort_fd) {
  remote_ = remote;
  connection_->begin(remote, abort_fd);
}

void TestEnd::finish_connecting() {
  const auto qps = connection_->finish();
  TestResources& resources = connection_->resources();
  const ActivityContext context{resources, qps, remote_, result_};
  const bool stream = is_stream(spec_.kind);
  if (spec_.kind == TestKind::connect) {
    activities_.push_back(make_nonce_exchange(context));
  } else {
    if (resources.layout().posts) {
      activities_.push_back(stream ? make_stream_sender(context) : make_ping_sender(context));
    }
    if (resources.layout().serves) {
      activities_.push_back(stream || spec_.op == Op::read ? make_stream_sink(context)
                                                           : make_ping_responder(context));
    }
  }
  result_.inline_size = resources.inline_size();
  result_.mtu = connection_->path_mtu();
  result_.stage = Stage::run;
}

SendSummary TestEnd::send_summary() const {
  return {result_.sent, result_.failed(),
          activities_.empty() ? "" : activities_[0]->received_nonce()};
}

bool TestEnd::has_all(const SendSummary& other) const {
  return std::ranges::all_of(activities_, [&](const auto& it) { return it->has_all(other); });
}

Clock::duration TestEnd::drain_timeout() const {
  return Milliseconds(spec_.transport == Transport::ud ? 100 : spec_.patience_ms);
}

void TestEnd::conclude(const SendSummary& other) {
  if (!result_.failed() && !other.failed && !has_all(other) &&
      (spec_.transport == Transport::rc || result_.received == 0)) {
    result_.failure =
        Failure{"receiving", ETIMEDOUT,
                fmt::format("{} of {} messages arrived", result_.received.value_or(0), other.sent)};
  }
  for (const auto& activity : activities_) {
    activity->conclude(other);
  }
  result_.stage = result_.failed() ? result_.stage : Stage::done;
}

}  // namespace rdmadoctor
