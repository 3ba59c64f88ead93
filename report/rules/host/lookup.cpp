#include <cerrno>

#include "report/rules/rules.hpp"

namespace rdmadoctor {

const FindingKind kinds::addr_unresolved(
    "addr.unresolved", Layer::addressing, "the name has no address",
    "The name service does not know the host, so rdma_getaddrinfo cannot either.",
    "Check the spelling, /etc/hosts and DNS, or give an address.");

const FindingKind kinds::addr_not_rdma(
    "addr.not-rdma", Layer::addressing, "an address does not lead to an RDMA device",
    "rdma_cm follows the IP routing table. The route for this address leaves by an interface that "
    "has no RDMA device, or there is no route, or the neighbour does not answer. Often the name or "
    "address is the peer's management one.",
    "Use the peer's address on the RDMA network, or route this one through an RDMA interface.");

const FindingKind kinds::addr_ib_first(
    "addr.ib-first", Layer::addressing, "rdma_getaddrinfo puts an AF_IB entry first",
    "When ibacm answers, librdmacm puts a native InfiniBand address in front of the IP one, "
    "whatever the hints ask for. A client that takes the first entry is rejected by a server that "
    "listens on IP; one that sets the route data must also consume the ROUTE_RESOLVED event that "
    "follows.",
    "Make the client walk ai_next to the family that it wants, or stop ibacm if nothing needs it.");

namespace {

class LookupRules {
 public:
  LookupRules(const Assessment& host, Results& out, const AddressLookup& lookup)
      : host_(host),
        out_(out),
        lookup_(lookup),
        endpoint_(host.options.endpoint.value_or(Endpoint{})) {}

  void judge() {
    if (lookup_.name_failure) {
      fail(&kinds::addr_unresolved, endpoint_.host + " has no address",
           {describe(*lookup_.name_failure)}, {check_host_name(endpoint_)});
      return;
    }
    report_ib_first();
    const auto* good = find_where(
        lookup_.entries, [&](const AddressEntry& it) { return it.resolved && is_wanted(it); });
    if (good != nullptr) {
      out_.pass(Layer::addressing, fmt::format("{} is reached through {}/{}", endpoint_.host,
                                               good->device, good->port));
    } else if (lookup_.entries.empty()) {
      out_.skip(Layer::addressing, "rdma_getaddrinfo gave no answer");
      report_no_answer();
    } else {
      out_.skip(Layer::addressing, "no entry resolves");
      report_not_rdma();
    }
  }

 private:
  bool is_wanted(const AddressEntry& entry) const {
    return !host_.names_devices() || std::ranges::any_of(host_.ports, [&](const PortView& view) {
      return view.device.name == entry.device && view.port.number == entry.port;
    });
  }

  void fail(const FindingKind* kind, std::string summary, Strings evidence, Fixes fixes) {
    Fault fault(kind, Impact::failure, {}, std::move(summary), std::move(evidence),
                std::move(fixes));
    suggest_brackets(fault, endpoint_, "addrinfo");
    out_.add(std::move(fault));
  }

  void report_ib_first() {
    if (lookup_.entries.empty() || lookup_.entries[0].family != "AF_IB") {
      return;
    }
    const auto& ibacm = host_.machine.ibacm;
    out_.add(kinds::addr_ib_first, Impact::warning, {},
             "the first entry is AF_IB, which a server that listens on IP rejects",
             {fmt::format("ibacm{} answered, adding {} bytes of route data",
                          ibacm.empty() ? "" : " at " + ibacm, lookup_.entries[0].route_bytes),
              "asking for AF_INET in the hints does not prevent it"},
             {Fix("program",
                  "walk ai_next to the family that the server listens on; after setting "
                  "RDMA_OPTION_IB_PATH, consume the ROUTE_RESOLVED event"),
              as_root("or stop ibacm, if nothing needs it",
                      {"systemctl disable --now ibacm.socket ibacm.service"})});
  }

  // If no device opens, or the call hung, another finding already gives the cause.
  void report_no_answer() {
    const bool any_opens = std::ranges::any_of(
        host_.machine.devices, [](auto& it) { return it.verbs && it.verbs->opened; });
    if (lookup_.failure && any_opens) {
      report_cm_failure(*lookup_.failure);
    }
  }

  void report_cm_failure(const Failure& failure) {
    const Fault* cause = host_.find(kinds::cm_unavailable);
    fail(&kinds::cm_failed, "no address can be resolved, since rdma_cm does not work",
         {cause != nullptr ? cause->summary : describe(failure)},
         cause != nullptr ? cause->fixes : Fixes{read_kernel_log("")});
  }

  Fix use_rdma_network() const {
    Strings subnets;
    for (const auto& view : host_.ports) {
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

  std::string explain_route(const Route& route, const Failure& failure) const {
    const Netdev* netdev = host_.machine.network.numbered(route.ifindex);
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
        find_where(host_.ports, [&](auto& it) { return contains(it.interfaces, netdev); });
    if (carrier == nullptr) {
      return fmt::format("its route leaves by {}, which has no {}RDMA device", netdev->name,
                         host_.names_devices() ? "named " : "");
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
        Failure{Call::rdma_resolve_addr, 0,
                fmt::format("it leads to {}/{}, which was not named", entry.device, entry.port)});
    if (failure.call.as_call() == Call::rdma_create_event_channel) {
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
    if (const Fault* down = host_.find(kinds::link_down);
        down != nullptr && failure.error == ENETUNREACH) {
      evidence.push_back(down->summary);
      fixes.insert(fixes.begin(), down->fixes.begin(), down->fixes.end());
    }
    if (failure.error == ETIMEDOUT) {
      fixes = {Fix("shell", "check that the peer is up and has this address",
                   {"ping -c 1 " + shell_quote(endpoint_.host)})};
    }
    fail(&kinds::addr_not_rdma, endpoint_.host + " cannot be reached through an RDMA device",
         evidence, fixes);
  }

  const Assessment& host_;
  Results& out_;
  const AddressLookup& lookup_;
  Endpoint endpoint_;
};

}  // namespace

void examine_lookup(const Assessment& host, const AddressLookup& lookup, Results& out) {
  LookupRules(host, out, lookup).judge();
}

const RuleSet lookup_rules({&kinds::addr_unresolved, &kinds::addr_not_rdma, &kinds::addr_ib_first});

}  // namespace rdmadoctor
