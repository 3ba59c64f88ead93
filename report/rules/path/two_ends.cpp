#include "report/rules/path/two_ends.hpp"

#include "report/rules/catalogue.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {

bool bears_on_two_ends(const Fault& fault) {
  return catalogue_entry(fault.id).layer == Layer::environment ? fault.from_option
                                                               : fault.id != "fabric.no-verbs";
}

bool memlock_too_low_for_rsocket(const Machine& machine, const TestSpec& spec) {
  return spec.connect == Connect::rsocket && pinnable_bytes(machine) < workable_memlock;
}

TwoEnds::TwoEnds(const Facts& facts, const Options& options)
    : peer(facts.peer.value()),
      tests(facts.tests),
      local(facts.machine, options),
      remote(peer.machine ? *peer.machine : unknown_machine, peer_options) {
  const UntestedEnds before(local.machine, options, remote.machine);
  rails = find_rails(before.local, before.remote, peer);
  for (const auto& record : tests) {
    note_test_end(local, record.plan.spec, record.plan.local, record.local);
    note_test_end(remote, record.plan.spec, record.plan.remote, record.remote);
  }
  examine_machine(local);
  examine_machine(remote);
}

Records TwoEnds::tests_of(const Rail& rail) const {
  Records records;
  for (const auto& record : tests) {
    if (record.plan.local.subject() == rail.local.subject() &&
        record.plan.remote.subject() == rail.remote.subject()) {
      records.push_back(&record);
    }
  }
  return records;
}

bool TwoEnds::is_one_ends_fault(const TestRecord& record) const {
  const auto at = [&](const Examination& exam, const EndResult& end) {
    return memlock_too_low_for_rsocket(exam.machine, record.plan.spec) || end.incident ||
           (end.failure && is_due_to_limits(exam.machine, *end.failure));
  };
  return at(local, record.local) || at(remote, record.remote);
}

std::string TwoEnds::peer_name() const {
  return local.options.endpoint.value_or(Endpoint{}).host;
}

Fixes open_firewall(const Machine& machine, const std::string& where, std::string_view protocol,
                    int port) {
  Fixes fixes{
      {where,
       "with nftables (your table and chain may have other names)",
       {fmt::format("nft insert rule inet filter input {} dport {} accept", protocol, port)},
       true},
      {where,
       "with firewalld; repeat it with --permanent",
       {fmt::format("firewall-cmd --add-port={}/{}", port, protocol)},
       true},
      {where, "with ufw", {fmt::format("ufw allow {}/{}", port, protocol)}, true}};
  const Fix group{
      "cloud",
      fmt::format("allow {} {} in the security group{}", protocol == "udp" ? "UDP" : "TCP", port,
                  protocol == "udp" ? "s of both machines, in both directions" : " of the peer")};
  fixes.insert(machine.place.cloud.empty() ? fixes.end() : fixes.begin(), group);
  return fixes;
}

}  // namespace rdmadoctor
