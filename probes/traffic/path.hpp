#pragma once

#include <infiniband/verbs.h>

#include "probes/facts/traffic.hpp"

namespace rdmadoctor {

// The attributes that a QP needs to reach its peer, which differ between fabrics. A connection made
// by rdma_cm gets its path from the kernel instead.
struct Path {
  ibv_ah_attr address{};
  ibv_mtu mtu = IBV_MTU_1024;
  std::uint16_t pkey_index = 0;
};

// Throws CallFailed when the two ends lack what their fabric needs.
Path make_path(const PortAddress& local, const PortAddress& remote, const TestSpec& spec);

constexpr std::uint32_t mtu_bytes(ibv_mtu mtu) {
  return 128U << static_cast<unsigned>(mtu);
}

}  // namespace rdmadoctor
