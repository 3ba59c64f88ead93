#include "probes/base/json.hpp"
#include "report/commands/machine.hpp"

namespace rdmadoctor {
namespace {

Relevance relevance_to_lookup(const AddressLookup& lookup, const Fault& fault) {
  using namespace kinds;
  if (fault.kind == &cm_unavailable) {
    return Relevance::at_most_note;  // if it stopped the lookup, cm.failed says so
  }
  if (fault.is_any_of({&addr_unresolved, &addr_not_rdma, &addr_ib_first, &cm_failed, &device_none,
                       &named_device_missing, &probe_timeout, &run_timed_out, &probe_crashed})) {
    return Relevance::full;
  }
  // A fault that blocks a port matters only where it can be the cause of the result.
  const bool answered = lookup.name_failure || !lookup.entries.empty();
  return relevant_if(
      fault.blocks() &&
      (answered ? fault.is_any_of({&netns_no_netdev, &rxe_wrong_netns})
                : fault.is_in({Layer::kernel, Layer::nodes, Layer::userspace, Layer::limits})));
}

void judge_addrinfo(const Facts& facts, ReportBuilder& builder) {
  const AddressLookup& lookup = required(facts.lookup);
  const Assessment host = assess_machine(facts, builder.options(), {}, [&](auto& it, Results& out) {
    examine_lookup(it, lookup, out);
  });
  const Answer answer(std::ranges::any_of(lookup.entries, &AddressEntry::resolved),
                      "The address resolves to an RDMA device and a route",
                      "The address does not resolve to RDMA");
  report_machine(host, facts, {{Layer::addressing}, std::bind_front(relevance_to_lookup, lookup)},
                 answer, builder);
  if (builder.report.has_answer_yes()) {
    builder.report.notes.emplace_back("No RDMA packet was sent.");
  }
}

void write_lookup(Page& page, const Report& report) {
  const AddressLookup& lookup = report.facts.value().lookup.value();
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

void add_lookup_json(Json& document, const Report& report) {
  if (report.facts) {
    Json& entries = document["entries"] = Json::array();
    for (const auto& entry : report.facts->lookup.value().entries) {
      entries.push_back(to_full_json(entry));
      entries.back().erase("failure");
      entries.back()["error"] = entry.failure ? Json(describe(*entry.failure)) : Json();
    }
  }
}

}  // namespace

const CommandReport addrinfo_report("addrinfo", judge_addrinfo, write_lookup, add_lookup_json);

}  // namespace rdmadoctor
