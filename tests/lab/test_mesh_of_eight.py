"""Eight endpoints that carry real traffic, each in a network namespace."""

import pytest

from cluster import HOSTS, NAMESPACES, finish_ranks, on_host, start_ranks

pytestmark = pytest.mark.slow
QUICK = "--duration 0.2 --size 8K"


@pytest.fixture
def cluster(guest):
    if guest.kernel.version < (7, 1):
        pytest.skip("before Linux 7.1, SoftRoCE carries no traffic between network namespaces")
    guest.run(NAMESPACES)
    return guest


def mesh(cluster, arguments=""):
    report, others = finish_ranks(cluster, start_ranks(cluster, f"{QUICK} {arguments}"))
    assert {(it.status, it.out) for it in others} == {(0, "")}
    return report


def test_a_healthy_cluster(cluster):
    report = mesh(cluster)
    assert report.verdict == (0, []) and report.json["mesh"]["bad_hosts"] == []
    measured = {frozenset((it["from"], it["to"])) for it in report.json["mesh"]["pairs"]
                if not it["errors"] and it["gbit_out"][0] > 0}
    assert len(measured) == HOSTS * (HOSTS - 1) // 2


def test_a_firewalled_host(cluster):
    cluster.run(on_host(5, "drop udp dport 4791"))
    report = mesh(cluster, "--rounds 3")
    assert report.verdict == (1, ["mesh.host"]) and report.json["mesh"]["bad_hosts"] == ["host5"]
    assert "RDMA packets do not reach host5" in report.evidence("mesh.host")
    cluster.run(on_host(5, report.fix("mesh.host", "host5")))
    assert mesh(cluster, "--rounds 2").verdict == (0, [])


def test_a_host_with_the_wrong_mtu(cluster):
    cluster.run("ip -n n2 link set rail mtu 1500")
    report = mesh(cluster, "--rounds 2")
    assert report.verdict == (0, ["path.mtu-mismatch"])
    assert report.json["mesh"]["bad_hosts"] == ["host2"]
    assert report.fix("path.mtu-mismatch", "host2") == "ip link set dev rail mtu 9000"


def test_a_switch_port_with_the_wrong_mtu(cluster):
    cluster.run("nft add table bridge switch; nft 'add chain bridge switch ports"
                " { type filter hook forward priority 0; oifname x4 udp length gt 1500 drop; }'")
    report = mesh(cluster, "--rounds 2")
    assert report.verdict == (1, ["mesh.host"]) and report.json["mesh"]["bad_hosts"] == ["host4"]
    assert "large packets are dropped" in report.evidence("mesh.host")


def test_a_slow_link(cluster):
    cluster.run("tc qdisc add dev x6 root tbf rate 1mbit burst 10k limit 4m")
    report = mesh(cluster, "--rounds 3")
    assert report.verdict == (0, ["mesh.slow"]) and report.json["mesh"]["bad_hosts"] == ["host6"]


@pytest.mark.parametrize("signal, presence", [("KILL", "died"), ("STOP", "hung")])
def test_a_rank_that_is_lost(cluster, signal, presence):
    jobs = start_ranks(cluster, f"{QUICK} --rounds 3")
    cluster.run("sending() { rdma statistic show link rxe13/1 | grep -q ' sent_pkts [1-9]'; };"
                f"wait_until sending; kill -{signal} $(cat /run/rank3)")
    report, others = finish_ranks(cluster, jobs[:3] + jobs[4:])
    assert report.verdict == (1, ["mesh.lost"]) and report.json["mesh"]["bad_hosts"] == ["host3"]
    ranks = report.json["mesh"]["ranks"]
    assert ranks.pop(3)["presence"] == presence
    assert all(it["gbit_per_s"] for it in ranks) and {it.status for it in others} == {0}
