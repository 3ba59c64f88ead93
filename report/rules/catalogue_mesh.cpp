#include "report/rules/kinds.hpp"

namespace rdmadoctor {

const FindingKind kinds::mesh_absent{
    "mesh.absent", Layer::path, "a rank never joined",
    "Rank 0 waited for it until --join-timeout. It was not started, was still starting, could not "
    "reach rank 0's TCP port, or was turned away for a wrong secret or size.",
    "Read what that rank printed. If most ranks are absent, check rank 0's name and firewall."};

const FindingKind kinds::mesh_lost{
    "mesh.lost", Layer::path, "a rank died or hung during the run",
    "Its connection to rank 0 closed, or it sent nothing for 15 seconds. Its failed tests are not "
    "held against its partners, and the others finish without it.",
    "Read its output and its kernel log: look for a crash, the OOM killer, or a link that went "
    "down."};

const FindingKind kinds::mesh_fabric{
    "mesh.fabric", Layer::path, "tests fail throughout, and no host stands out",
    "Too few pairs work on a rail to tell good hosts from bad, so the cause is most likely one "
    "that they share: a firewall rule, a switch's MTU, a missing route.",
    "Run `rdmadoctor serve` and `peer` on any two of them, and apply the fix to all."};

const FindingKind kinds::mesh_partition{
    "mesh.partition", Layer::path, "the cluster falls into groups",
    "Hosts work with the others of their group, and with none beyond it. A switch has lost its "
    "uplinks, or the groups differ in VLAN, subnet, partition or MTU. No host is listed as bad.",
    "Compare the groups with the cabling plan, and check what joins them."};

const FindingKind kinds::mesh_host{
    "mesh.host", Layer::path, "a host fails with its partners",
    "All of its ports fail with partners that work with others. The summary says how: packets are "
    "blocked, large ones vanish, there is no path, or TCP does not pass.",
    "Take it out of service, and test it against a good host with `rdmadoctor serve` and `peer`."};

const FindingKind kinds::mesh_port{
    "mesh.port", Layer::path, "a port fails with its partners",
    "It fails with partners that work with others, or has an address that no other host's port can "
    "be paired with, while other ports of its host work.",
    "Check its cable, its address and its switch port, against those of the same rail on another "
    "host."};

const FindingKind kinds::mesh_pair{
    "mesh.pair", Layer::path, "two hosts fail with each other only",
    "Neither is seen to fail with any other, so the fault is on the way between them: one of "
    "several uplinks, a route, or a filter for one address.",
    "Test the two with `rdmadoctor serve` and `peer`, and trace their path through the switches."};

const FindingKind kinds::mesh_slow{
    "mesh.slow", Layer::path, "bandwidth is well below the cluster's own",
    "A host, port or pair reached less than 80% of what like rails usually do, or a third with "
    "software devices, and did so again on a retest.",
    "Check the link's errors, the PCIe link, the switch port, and other load on the host."};

const FindingKind kinds::mesh_latency{
    "mesh.latency", Layer::path, "latency is well above the cluster's own",
    "A host, port or pair took more than 2.5 times as long as like rails usually do, or 8 times "
    "with software devices, and did so again on a retest.",
    "Check the host's load, its CPU power settings, and which NUMA node the rank may run on."};

const FindingKind kinds::mesh_drift{
    "mesh.drift", Layer::path, "some hosts are set up differently",
    "They differ from most in firmware, rdma-core, link rate, MTU, kind of GID or number of usable "
    "ports. A job runs at the pace of its slowest host, and mixed versions make faults hard to "
    "repeat.",
    "Bring them in line, or pass --ignore mesh.drift if the cluster is mixed on purpose."};

}  // namespace rdmadoctor
