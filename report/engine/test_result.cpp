#include "report/engine/test_result.hpp"

#include "report/engine/words.hpp"

namespace rdmadoctor {
namespace {

// Datagrams can be dropped, and only those that arrive count.
double delivered_per_second(const EndResult& sender, const EndResult& receiver) {
  if (sender.elapsed_ns == 0 || sender.sent == 0) {
    return 0;
  }
  const auto sent = static_cast<double>(sender.sent);
  const double share =
      std::min(static_cast<double>(receiver.received.value_or(sender.sent)) / sent, 1.0);
  return static_cast<double>(sender.timed) * share * 1e9 / static_cast<double>(sender.elapsed_ns);
}

void add_latency(const RoundTrips& trips, Op op, TestResult& result) {
  const auto scaled = [&](std::uint64_t nanoseconds) {
    return static_cast<double>(nanoseconds) / (op == Op::read ? 1000 : 2000);
  };
  result.latency_us = {scaled(trips.min),  scaled(trips.p50), scaled(trips.p99),
                       scaled(trips.p999), scaled(trips.max), scaled(trips.mean)};
  for (const auto& bin : trips.histogram) {
    result.histogram.push_back({scaled(bin.below_ns), bin.count});
  }
}

void add_bandwidth(const TestRecord& record, const Machine& machine, TestResult& result) {
  const double messages = delivered_per_second(record.local, record.remote) +
                          delivered_per_second(record.remote, record.local);
  const double gbit = messages * record.plan.spec.size * 8 / 1e9;
  result.messages_per_s = messages;
  result.gbit_per_s = gbit;
  result.depth = std::max(record.local.depth, record.remote.depth);
  if (const auto rate = line_rate(machine, record.plan.local)) {
    result.line_rate_share = gbit / *rate / (result.direction == Direction::both ? 2 : 1);
  }
}

void add_figures(const TestRecord& record, const Machine& machine, TestResult& result) {
  const auto& [plan, local, remote] = record;
  result.seconds = static_cast<double>(std::max(local.elapsed_ns, remote.elapsed_ns)) / 1e9;
  result.longest_gap_ms =
      static_cast<double>(std::max(local.longest_gap_ns, remote.longest_gap_ns)) / 1e6;
  if (plan.spec.kind == TestKind::bandwidth) {
    add_bandwidth(record, machine, result);
  } else if (local.round_trips) {
    add_latency(*local.round_trips, plan.spec.op, result);
  }
}

std::string error_at(const EndResult& end) {
  if (end.incident) {
    const auto& incident = *end.incident;
    return incident.step.empty() ? "not run"
                                 : fmt::format("{}: {}", incident.step, incident.detail);
  }
  return end.failure ? describe(*end.failure) : "";
}

}  // namespace

const Port* find_port(const Machine& machine, const PortAddress& address) {
  const Device* device =
      find_where(machine.devices, [&](const Device& it) { return it.name == address.device; });
  return device == nullptr
             ? nullptr
             : find_where(device->ports, [&](const Port& it) { return it.number == address.port; });
}

std::optional<double> line_rate(const Machine& machine, const PortAddress& address) {
  const Port* port = find_port(machine, address);
  const bool applies = port != nullptr && !address.software && address.fabric != Fabric::efa;
  return applies && port->rate_gbit.value_or(0) > 0 ? port->rate_gbit.value : std::nullopt;
}

TestResult summarise(const TestRecord& record, const Machine& machine) {
  const auto& [plan, local, remote] = record;
  const TestSpec& spec = plan.spec;
  TestResult result{.kind = spec.kind,
                    .subject = plan.local.subject(),
                    .connect = spec.connect,
                    .op = spec.op,
                    .transport = spec.transport,
                    .direction = spec.direction,
                    .size = spec.size,
                    .status = record.passed() ? CheckStatus::ok : CheckStatus::fail,
                    .verified = record.passed(),
                    .retest = spec.retest,
                    .error = what_went_wrong(record),
                    .remote = plan.remote.subject(),
                    .qps = spec.qps,
                    .inlined = local.inline_size >= spec.size,
                    .empty_first = spec.empty_first,
                    .messages = local.timed + remote.timed};
  if (plan.local.gid && plan.remote.gid && plan.local.fabric != Fabric::iwarp) {
    result.gid_index = plan.local.gid->index;
    result.gid = plan.local.gid->address;
    result.remote_gid = plan.remote.gid->address;
  }
  if (local.mtu != 0) {
    result.mtu = local.mtu;
  }
  for (const EndResult* end : {&local, &remote}) {
    result.warm_up_messages +=
        end->timed > 0 && end->sent > end->timed ? end->sent - end->timed : 0;
  }
  if (record.passed() && is_measurement(spec.kind)) {
    add_figures(record, machine, result);
  }
  return result;
}

std::string what_went_wrong(const TestRecord& record) {
  if (record.passed()) {
    return {};
  }
  if (record.corrupt()) {
    return fmt::format("{} arrived with the wrong content",
                       counted(record.local.corrupt + record.remote.corrupt, "payload"));
  }
  const bool cancelled_here = record.local.failure && record.local.failure->error == ECANCELED;
  if (record.remote.failed() && (cancelled_here || !record.local.failed())) {
    return "at the other end, " + error_at(record.remote);
  }
  return record.local.failed() ? error_at(record.local) : "no payload could be verified";
}

std::string test_name(const TestSpec& spec) {
  const std::string_view by = spec.connect == Connect::verbs ? ""
                              : spec.connect == Connect::cm  ? "rdma_cm "
                                                             : "rsocket ";
  if (spec.empty_first) {
    return "empty messages";
  }
  if (spec.kind == TestKind::connect) {
    return fmt::format("{}connection", by.empty() ? "verbs " : by);
  }
  if (spec.kind == TestKind::size || spec.kind == TestKind::transfer) {
    return fmt::format("{} {}transfer", bytes_text(spec.size), by);
  }
  return fmt::format("{} {}{} {}", bytes_text(spec.size), by, name_of(spec.op), name_of(spec.kind));
}

std::string describe_failed_test(const TestRecord& record) {
  const TestSpec& spec = record.plan.spec;
  return fmt::format("{}{}: {}", test_name(spec),
                     spec.qps > 1 ? fmt::format(" with {} queue pairs", spec.qps) : "",
                     what_went_wrong(record));
}

}  // namespace rdmadoctor
