#include "probes/traffic/path.hpp"

#include <algorithm>

#include "probes/system/result.hpp"

namespace rdmadoctor {
namespace {

constexpr std::uint8_t routed_hop_limit = 64;

ibv_mtu largest_mtu_within(std::uint32_t bytes) {
  for (const ibv_mtu mtu : {IBV_MTU_4096, IBV_MTU_2048, IBV_MTU_1024, IBV_MTU_512}) {
    if (mtu_bytes(mtu) <= bytes) {
      return mtu;
    }
  }
  return IBV_MTU_256;
}

bool needs_global_route(const PortAddress& local, const PortAddress& remote) {
  if (local.fabric != Fabric::infiniband) {
    return true;
  }
  const bool other_subnet =
      local.gid && remote.gid && local.gid->address.network(64) != remote.gid->address.network(64);
  return local.needs_grh || remote.needs_grh || other_subnet;
}

}  // namespace

Path make_path(const PortAddress& local, const PortAddress& remote, const TestSpec& spec) {
  Path path;
  path.mtu = largest_mtu_within(spec.mtu != 0 ? spec.mtu : std::min(local.mtu, remote.mtu));
  path.pkey_index = static_cast<std::uint16_t>(local.pkey_index);
  path.address.port_num = static_cast<std::uint8_t>(local.port);
  path.address.sl = spec.sl;
  if (local.fabric == Fabric::infiniband) {
    path.address.dlid = static_cast<std::uint16_t>(remote.lid);
  }
  if (!needs_global_route(local, remote)) {
    return path;
  }
  if (!local.gid || !remote.gid) {
    throw CallFailed("building the path", ENODATA, "this fabric needs a GID at both ends");
  }
  if (local.gid->index > 255) {
    throw CallFailed("building the path", ERANGE, "verbs cannot address a GID index above 255");
  }
  path.address.is_global = 1;
  std::ranges::copy(remote.gid->address.bytes, path.address.grh.dgid.raw);
  path.address.grh.sgid_index = static_cast<std::uint8_t>(local.gid->index);
  path.address.grh.hop_limit = local.gid->type == GidType::roce_v1 ? 1 : routed_hop_limit;
  path.address.grh.traffic_class = spec.tclass;
  return path;
}

}  // namespace rdmadoctor
