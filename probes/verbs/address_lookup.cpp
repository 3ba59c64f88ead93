#include "probes/verbs/address_lookup.hpp"

#include <infiniband/ib.h>

#include "probes/base/text.hpp"
#include "probes/host/routes.hpp"
#include "probes/system/jobs.hpp"
#include "probes/system/worker.hpp"
#include "probes/verbs/cm_events.hpp"

namespace rdmadoctor {
namespace {

std::string family_name(int family) {
  switch (family) {
    case AF_INET:
      return "AF_INET";
    case AF_INET6:
      return "AF_INET6";
    case AF_IB:
      return "AF_IB";
    default:
      return fmt::format("family {}", family);
  }
}

std::optional<Ip> ip_of(const sockaddr* address) {
  if (address != nullptr && address->sa_family == AF_IB) {
    return Ip::from_v6(&reinterpret_cast<const sockaddr_ib*>(address)->sib_addr);
  }
  const auto parsed = SocketAddress::from(address);
  return parsed ? std::optional(parsed->ip) : std::nullopt;
}

// Route data from ibacm is ignored, because resolving the route again is as correct, and simpler.
void resolve(const rdma_addrinfo& info, AddressEntry& entry) {
  CmEvents events;
  const auto id = events.create_id(static_cast<rdma_port_space>(info.ai_port_space));
  events.resolve_address(id.get(), info.ai_src_addr, info.ai_dst_addr);
  if (id->verbs == nullptr) {
    throw CallFailed(Call::rdma_resolve_addr, ENODEV);
  }
  entry.device = id->verbs->device->name;
  entry.port = id->port_num;
  entry.source = ip_of(&id->route.addr.src_addr);
  entry.source_gid = Ip::from_v6(id->route.addr.addr.ibaddr.sgid.raw);
  events.resolve_route(id.get());
  entry.resolved = true;
}

std::vector<AddressEntry> ask_rdma_cm(const Endpoint& endpoint) {
  const auto& api = cm();
  announce_step(Call::rdma_getaddrinfo);
  const rdma_addrinfo hints{.ai_port_space = RDMA_PS_TCP};
  rdma_addrinfo* first = nullptr;
  const int status =
      api.getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &first);
  if (status != 0) {
    throw CallFailed(Call::rdma_getaddrinfo, errno,
                     status == -1 ? "" : fmt::format("code {}", status));
  }
  const Owned<rdma_addrinfo> owner(first);
  std::vector<AddressEntry> entries;
  for (const rdma_addrinfo* info = first; info != nullptr; info = info->ai_next) {
    AddressEntry entry{family_name(info->ai_family), ip_of(info->ai_src_addr),
                       ip_of(info->ai_dst_addr), info->ai_route_len, info->ai_connect_len};
    entry.failure = attempt([&] { resolve(*info, entry); });
    entries.push_back(std::move(entry));
  }
  return entries;
}

AddressLookup resolve_and_route(const Endpoint& endpoint) {
  AddressLookup lookup;
  lookup.name_failure = attempt([&] {
    for (const auto& address : resolve_name(endpoint)) {
      lookup.routes.push_back(look_up_route(address.ip, std::nullopt, address.scope));
    }
  });
  return lookup;
}

}  // namespace

AddressLookup look_up_address(const Endpoint& endpoint, bool use_cm, Deadline deadline) {
  const auto named = run_job({}, deadline, [&] { return resolve_and_route(endpoint); });
  if (!named) {
    return {.incident = named.error()};
  }
  AddressLookup lookup = *named;
  if (lookup.name_failure || !use_cm) {
    return lookup;
  }
  if (auto entries = try_job(deadline, [&] { return ask_rdma_cm(endpoint); }); !entries) {
    lookup.incident = entries.error();
  } else if (!*entries) {
    lookup.failure = entries->error();
  } else {
    lookup.entries = std::move(**entries);
  }
  return lookup;
}

}  // namespace rdmadoctor
