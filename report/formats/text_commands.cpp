#include "report/engine/words.hpp"
#include "report/formats/text_parts.hpp"

namespace rdmadoctor {
namespace {

constexpr std::size_t value_column = 21;

void write_value(Page& page, std::string_view label, std::string_view value) {
  page.put("  ").put(label, Ink::faint).pad_to(value_column).wrap(value, value_column);
}

std::string whose_namespace(const Fact<bool>& initial) {
  if (!initial.known()) {
    return "unknown";
  }
  return *initial ? "the host's" : "its own";
}

std::string step_text(const RxeStep& step, const RxeChange& change) {
  switch (step.action) {
    case RxeAction::load_module:
      return "modprobe rdma_rxe";
    case RxeAction::add_link:
      return fmt::format("rdma link add {} type rxe netdev {}", shell_quote(change.name),
                         shell_quote(change.netdev));
    case RxeAction::delete_link:
      return "rdma link delete " + shell_quote(change.name);
    case RxeAction::unload_module:
      return "rmmod rdma_rxe";
    case RxeAction::unknown:
      break;
  }
  return "(a step that this release does not know)";
}

}  // namespace

void write_container(Page& page, const Machine& machine) {
  if (!machine.surveyed) {
    return;
  }
  const Process& process = machine.process;
  write_value(
      page, "user",
      fmt::format("{}, {} CAP_IPC_LOCK", process.uid, process.cap_ipc_lock ? "with" : "without"));
  write_value(page, "user namespace", whose_namespace(process.initial_user_namespace));
  auto network = whose_namespace(process.initial_net_namespace);
  if (const auto shared = machine.kernel.netns_shared) {
    network += *shared ? "; RDMA devices are shared by all" : "; RDMA devices are exclusive to one";
  }
  write_value(page, "network namespace", network);
  Strings limits;
  for (const auto& limit : machine.cgroup_limits) {
    limits.push_back(fmt::format("{} {}={}", limit.device, limit.resource, limit.max));
  }
  write_value(page, "rdma cgroup", limits.empty() ? "no limit in sight" : listing(limits));
  if (machine.user_space) {
    const auto& path = machine.user_space->verbs.path;
    write_value(page, "libibverbs", path.empty() ? "not found" : path);
  }
  page.blank();
}

void write_lookup(Page& page, const AddressLookup& lookup) {
  for (const auto& entry : lookup.entries) {
    page.put(fmt::format("  [{}] ", &entry - lookup.entries.data()))
        .put(entry.family, Ink::bold)
        .pad_to(15);
    page.wrap(fmt::format("{}{}", entry.destination.value_or(Ip{}).text(),
                          entry.source ? " from " + entry.source->text() : ""),
              15);
    if (entry.route_bytes + entry.connect_bytes > 0) {
      page.pad_to(15).wrap(fmt::format("with {} bytes of route data and {} of connection data",
                                       entry.route_bytes, entry.connect_bytes),
                           15);
    }
    page.pad_to(15).wrap(entry.failure
                             ? "does not resolve: " + describe(*entry.failure)
                             : fmt::format("resolves to {}/{}, GID {}, and a route", entry.device,
                                           entry.port, entry.source_gid.value_or(Ip{}).text()),
                         15);
  }
  page.blank();
}

void write_rxe_change(Page& page, const Report& report, const RxeChange& change) {
  for (const auto& step : change.steps) {
    if (step.tried) {
      page.put("  ").put(step.failure ? "FAIL" : "done", step.failure ? Ink::red : Ink::green);
    } else if (report.options.dry_run && report.status() != Status::fail) {
      page.put("  would");
    } else {
      continue;
    }
    page.pad_to(8).command(step_text(step, change), 10);
  }
  page.blank();
}

void write_explanations(Page& page, const Report& report) {
  if (report.explanations.size() > 1) {
    for (const auto& entry : report.explanations) {
      page.put(entry.id, Ink::bold).pad_to(23).wrap(entry.title, 23);
    }
    page.blank();
    page.put("More: ").command("rdmadoctor explain ID", 2);
    return;
  }
  for (const auto& entry : report.explanations) {
    page.wrap(fmt::format("{}: {}", entry.id, entry.title), 0, Ink::bold);
    page.blank();
    page.wrap(entry.cause, 0);
    page.blank();
    page.put("What to do: ", Ink::bold).wrap(entry.remedy, 0);
    page.blank();
    page.wrap("Run rdmadoctor where the fault is, for the evidence and the exact commands.", 0);
  }
}

}  // namespace rdmadoctor
