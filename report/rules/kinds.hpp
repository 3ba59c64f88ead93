#pragma once

#include "report/engine/finding.hpp"

namespace rdmadoctor::kinds {

extern const FindingKind kernel_no_rdma, device_none, device_driver_missing, device_removed,
    netns_exclusive, probe_timeout, probe_crashed, node_missing, node_stale, node_permission,
    node_cgroup_denied, node_nodev_mount, cm_unavailable, library_missing, provider_missing,
    provider_mismatch, device_unusable, fabric_no_verbs, cgroup_limit, memlock_low, link_down,
    link_no_sm, link_slow, link_errors, link_flapping, link_ipoib_down, link_pkey,
    link_bond_degraded, device_zero_guid, pcie_degraded, netns_no_netdev, gid_no_address,
    gid_link_local_only, route_shared_subnet, addr_unresolved, addr_not_rdma, addr_ib_first,
    env_gid_index, env_device_filter, rxe_module_missing, rxe_port_taken, rxe_wrong_netns,
    rxe_no_privilege, rxe_bad_netdev, rxe_refused, loopback_failed, peer_unreachable, peer_refused,
    path_no_common_gid, path_no_route, path_blocked, path_mtu, path_mtu_mismatch, path_failed,
    path_loss, path_stalls, path_corrupt, path_slow, cm_failed, rsocket_failed, mesh_absent,
    mesh_lost, mesh_fabric, mesh_partition, mesh_host, mesh_port, mesh_pair, mesh_slow,
    mesh_latency, mesh_drift;

}  // namespace rdmadoctor::kinds
