#include <cerrno>

#include "report/advice/advice.hpp"
#include "report/engine/words.hpp"
#include "report/rules/rules.hpp"

namespace rdmadoctor {
namespace {

class LookupRules {
 public:
  LookupRules(Examination& exam, const AddressLookup& lookup)
      : exam_(exam), lookup_(lookup), endpoint_(exam.options.endpoint.value_or(Endpoint{})) {}

  void judge() {
    if (lookup_.name_failure) {
      fail("addr.unresolved", endpoint_.host + " has no address", {describe(*lookup_.name_failure)},
           {{"shell",
             "check the name, or give an address",
             {"getent hosts " + shell_quote(endpoint_.host)}}});
      return;
    }
    report_ib_first();
    const auto* good = find_where(
        lookup_.entries, [&](const AddressEntry& it) { return it.resolved && is_wanted(it); });
    if (good != nullptr) {
      exam_.pass(Layer::addressing, fmt::format("{} is reached through {}/{}", endpoint_.host,
                                                good->device, good->port));
    } else if (lookup_.entries.empty()) {
      exam_.skip(Layer::addressing, "rdma_getaddrinfo gave no answer");
      report_no_answer();
    } else {
      exam_.skip(Layer::addressing, "no entry resolves");
      report_not_rdma();
    }
  }

 private:
  [[nodiscard]] bool is_wanted(const AddressEntry& entry) const {
    return !exam_.names_devices() || std::ranges::any_of(exam_.ports, [&](const PortView& view) {
      return view.device.name == entry.device && view.port.number == entry.port;
    });
  }

  void fail(const char* id, std::string summary, Strings evidence, Fixes fixes) {
    if (const auto hint = bracket_hint(endpoint_)) {
      evidence.push_back(endpoint_.host + " was read as an address without a port");
      fixes.insert(fixes.begin(), {"shell",
                                   "if its last group is the port, use brackets",
                                   {"rdmadoctor addrinfo " + shell_quote(*hint)}});
    }
    exam_.add({id, Impact::failure, {}, std::move(summary), std::move(evidence), std::move(fixes)});
  }

  void report_ib_first() {
    if (lookup_.entries.empty() || lookup_.entries[0].family != "AF_IB") {
      return;
    }
    const auto& ibacm = exam_.machine.ibacm;
    exam_.add({"addr.ib-first",
               Impact::warning,
               {},
               "the first entry is AF_IB, which a server that listens on IP rejects",
               {fmt::format("ibacm{} answered, adding {} bytes of route data",
                            ibacm.empty() ? "" : " at " + ibacm, lookup_.entries[0].route_bytes),
                "asking for AF_INET in the hints does not prevent it"},
               {{"program",
                 "walk ai_next to the family that the server listens on; after setting "
                 "RDMA_OPTION_IB_PATH, consume the ROUTE_RESOLVED event"},
                {"host",
                 "or stop ibacm, if nothing needs it",
                 {"systemctl disable --now ibacm.socket ibacm.service"},
                 true}}});
  }

  // With no device that opens, or after a hang, the cause has its own finding.
  void report_no_answer() {
    const bool any_opens = std::ranges::any_of(
        exam_.machine.devices, [](auto& it) { return it.verbs && it.verbs->opened; });
    if (lookup_.failure && any_opens) {
      report_cm_failure(*lookup_.failure);
    }
  }

  void report_cm_failure(const Failure& failure) {
    const Fault* cause = exam_.find("cm.unavailable");
    fail("cm.failed", "no address can be resolved, since rdma_cm does not work",
         {cause != nullptr ? cause->summary : describe(failure)},
         cause != nullptr ? cause->fixes : Fixes{read_kernel_log("")});
  }

  [[nodiscard]] Fix use_rdma_network() const {
    Strings subnets;
    for (const auto& view : exam_.ports) {
      for (const Netdev* netdev : view.interfaces) {
        for (const auto& address : netdev->addresses) {
          if (!address.ip.is_link_local_v6()) {
            add_once(subnets, fmt::format("{}/{} ({})", address.ip.network(address.prefix).text(),
                                          address.prefix, view.subject));
          }
        }
      }
    }
    return {"shell", "use the peer's address on an RDMA network" +
                         (subnets.empty() ? "" : ": " + listing(subnets))};
  }

  [[nodiscard]] std::string explain_route(const Route& route, const Failure& failure) const {
    const Netdev* netdev = exam_.machine.network.numbered(route.ifindex);
    if (route.destination.is_link_local_v6() && !mentions(endpoint_.host, "%")) {
      return "a link-local address needs its interface, as in fe80::1%eth0";
    }
    if (route.error != 0 || netdev == nullptr) {
      return "there is no route to it: " + errno_text(route.error);
    }
    if (route.local) {
      return "it is this machine's own address, on an interface without an RDMA device";
    }
    const auto* carrier =
        find_where(exam_.ports, [&](auto& it) { return contains(it.interfaces, netdev); });
    if (carrier == nullptr) {
      return fmt::format("its route leaves by {}, which has no {}RDMA device", netdev->name,
                         exam_.names_devices() ? "named " : "");
    }
    return failure.error == ETIMEDOUT
               ? fmt::format("its route leaves by {}, but {} does not answer there", netdev->name,
                             route.gateway.value_or(route.destination).text())
               : fmt::format("its route leaves by {}, but {} cannot use it", netdev->name,
                             carrier->subject);
  }

  void report_not_rdma() {
    const AddressEntry& entry = lookup_.entries.back();
    const Failure failure = entry.failure.value_or(
        Failure{"rdma_resolve_addr", 0,
                fmt::format("it leads to {}/{}, which was not named", entry.device, entry.port)});
    if (failure.call == "rdma_create_event_channel") {
      report_cm_failure(failure);
      return;
    }
    Strings evidence;
    if (!lookup_.routes.empty()) {
      evidence.push_back(explain_route(lookup_.routes[0], failure));
    }
    evidence.push_back(describe(failure));
    if (lookup_.routes.size() > 1) {
      evidence.push_back(
          fmt::format("the name has {} addresses, of which rdma_getaddrinfo returns only the first",
                      lookup_.routes.size()));
    }
    Fixes fixes{use_rdma_network()};
    if (const Fault* down = exam_.find("link.down");
        down != nullptr && failure.error == ENETUNREACH) {
      evidence.push_back(down->summary);
      fixes.insert(fixes.begin(), down->fixes.begin(), down->fixes.end());
    }
    if (failure.error == ETIMEDOUT) {
      fixes = {{"shell",
                "check that the peer is up and has this address",
                {"ping -c 1 " + shell_quote(endpoint_.host)}}};
    }
    fail("addr.not-rdma", endpoint_.host + " cannot be reached through an RDMA device", evidence,
         fixes);
  }

  Examination& exam_;
  const AddressLookup& lookup_;
  Endpoint endpoint_;
};

}  // namespace

void examine_lookup(Examination& exam, const AddressLookup& lookup) {
  LookupRules(exam, lookup).judge();
}

}  // namespace rdmadoctor
