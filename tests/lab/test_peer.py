"""Two guests, and what can go wrong between them."""

import pytest

from doctor import NOBODY, add_siw, hold_half_of_the_ports, on_both, peer, serve

QUICK = "--duration 0.1"
SECOND_RAIL = ("ip link set eth1 up; ip addr add 10.1.0.$NODE/24 dev eth1;"
               "rdma link add rxe1 type rxe netdev eth1")
# The second guest routes between the first one's eth1 and an interface of its own.
ROUTER = """need_full_reset; ip netns add router; ip link set eth1 netns router
    ip link add xrail up type veth peer name far netns router; ip addr add 10.2.0.2/24 dev xrail
    ip -n router addr add 10.1.0.9/24 dev eth1; ip -n router addr add 10.2.0.9/24 dev far
    ip -n router link set eth1 up; ip -n router link set far up
    ip netns exec router sysctl -qw net.ipv4.ip_forward=1
    rdma link add rxe1 type rxe netdev xrail; rdma link delete rxe0"""


def statuses(report):
    return {it["id"]: it["status"] for it in report.json["checks"]}


def test_a_healthy_pair_passes_every_check(pair):
    serve(pair[1])
    report = peer(pair[0])
    assert report.verdict == (0, []) and set(statuses(report).values()) == {"ok"}
    assert report.tests() == report.tests(verified=True, gid="192.0.2.1", remote_gid="192.0.2.2")
    assert {it["op"] for it in report.tests(kind="bandwidth")} == {"write", "read", "send"}
    assert {it["direction"] for it in report.tests(kind="size", size=4097)} == {"in", "out"}
    assert max(map(len, pair[0].run("rdmadoctor peer 192.0.2.2").splitlines())) <= 80


@pytest.mark.slow
def test_options_are_given_to_the_client_only(pair):
    serve(pair[1])
    for options in ("--transport ud", "--connect cm --qps 2 --bidirectional", "--connect rsocket",
                    "--connect verbs --op write --size 3000 --iterations 50 --mtu 512"):
        report = peer(pair[0], f"{QUICK} {options}")
        assert report.exit == 0 and report.tests(kind="bandwidth", verified=True), options


@pytest.mark.slow
def test_the_traffic_class_reaches_the_wire(pair):
    pair[1].run("drop udp dport 4791 ip dscp != 26")
    serve(pair[1])
    assert peer(pair[0], f"{QUICK} --connect verbs --tclass 104").verdict == (0, [])


@pytest.mark.parametrize("blocker, direction", [
    (1, "towards the peer"), pytest.param(0, "from the peer", marks=pytest.mark.slow)])
def test_a_firewall_and_its_direction(pair, blocker, direction):
    pair[blocker].run("drop udp dport 4791")
    serve(pair[1])
    report = peer(pair[0])
    assert report.verdict == (1, ["path.blocked"]) and direction in report.evidence("path.blocked")
    pair[blocker].run(report.fix("path.blocked", "peer" if blocker else "host"))
    assert peer(pair[0], QUICK).verdict == (0, [])


@pytest.mark.slow
def test_large_packets_are_dropped_and_the_largest_size_that_passes_is_found(pair):
    on_both(pair, "ip link set eth0 mtu 9000")
    pair[1].run("drop udp dport 4791 meta length gt 1500")
    serve(pair[1])
    report = peer(pair[0], QUICK)
    assert report.verdict == (1, ["path.mtu"]) and "1440 bytes pass" in report.evidence("path.mtu")
    pair[0].run(report.fix("path.mtu", "host"))
    pair[1].run(report.fix("path.mtu", "peer"))
    assert peer(pair[0], QUICK).verdict == (0, [])


@pytest.mark.slow
def test_different_mtus(pair):
    pair[0].run("ip link set eth0 mtu 9000")
    serve(pair[1])
    report = peer(pair[0], QUICK)
    assert report.alarms == ["path.mtu-mismatch"] and statuses(report)["bandwidth"] == "ok"
    pair[0].run(report.fix("path.mtu-mismatch"))
    assert peer(pair[0], QUICK).verdict == (0, [])


@pytest.mark.slow
def test_loss(pair):
    pair[1].run("drop udp dport 4791 numgen inc mod 200 == 0")
    serve(pair[1])
    # A count of messages, unlike a duration, loses as many packets on a slow host as on a fast one.
    report = peer(pair[0], "--iterations 32")
    assert report.verdict == (0, ["path.loss"]) and report.tests(retest=True)


@pytest.mark.slow
def test_stalls_beside_cpu_throttling(pair):
    in_cgroup = "echo $BASHPID >/sys/fs/cgroup/slow/cgroup.procs;"
    serve(pair[1])
    # The busy loop has the lowest priority. It uses up whatever the client leaves of the quota, so
    # the cgroup is throttled in every period, however little CPU the client needs.
    pair[0].run(f"""echo +cpu >/sys/fs/cgroup/cgroup.subtree_control; mkdir -p /sys/fs/cgroup/slow
        echo 100000 400000 >/sys/fs/cgroup/slow/cpu.max
        ({in_cgroup} exec chrt --idle 0 sh -c 'while :; do :; done') &
        wait_until grep -q '^nr_throttled [1-9]' /sys/fs/cgroup/slow/cpu.stat""")
    report = peer(pair[0], "--connect verbs --only latency --duration 0.9", via=in_cgroup)
    assert report.verdict == (0, ["path.stalls"]) and "throttled" in report.evidence("path.stalls")


@pytest.mark.slow
def test_a_routed_pair_behind_a_management_address(pair):
    pair[0].run(f"{SECOND_RAIL}; rdma link delete rxe0")
    pair[1].run(ROUTER)
    serve(pair[1])
    for guest, router in zip(pair, ("10.1.0.9", "10.2.0.9")):
        report = peer(pair[0], QUICK)
        assert report.exit == 1 and "path.no-route" in report.alarms
        guest.run(report.fix("path.no-route").replace("ROUTER", router))
    report = peer(pair[0], QUICK)
    assert report.verdict == (0, []) and report.tests(kind="bandwidth", remote_gid="10.2.0.2")


@pytest.mark.slow
def test_two_rails_of_which_one_is_blocked(pair):
    on_both(pair, SECOND_RAIL)
    serve(pair[1])
    report = peer(pair[0], f"{QUICK} --op write")
    assert report.verdict == (0, [])
    rails = [(it["subject"], it["remote"]) for it in report.tests(kind="bandwidth", retest=False)]
    assert rails == [("rxe0/1", "rxe0/1"), ("rxe1/1", "rxe1/1")]
    pair[1].run("drop iifname eth1 udp dport 4791")
    report = peer(pair[0], f"{QUICK} --op write")
    assert report.verdict == (1, ["path.blocked"])
    assert report.finding("path.blocked")["subjects"] == ["rxe1/1"]


@pytest.mark.slow
def test_an_ipv6_control_channel_and_rail(pair):
    on_both(pair, "ip addr add fd00::$NODE/64 dev eth0")
    serve(pair[1], "--bind fd00::2 --port 7000")
    assert peer(pair[0]).verdict == (1, ["peer.unreachable"])
    outcome = pair[0].attempt(f"rdmadoctor peer '[fd00::2]:7000' {QUICK}")
    assert outcome.status == 0 and "(fd00::2)" in outcome.out


@pytest.mark.own_kernel
def test_a_fault_of_the_server_is_found_and_can_be_fixed_while_it_serves(pair):
    pair[1].run("hide /dev/infiniband")
    serve(pair[1])
    pair[1].run("wait_until grep -q uverbs0 /run/server.log")
    report = peer(pair[0])
    assert report.verdict == (1, ["node.missing"])
    assert report.finding("node.missing")["side"] == "peer"
    pair[1].run(report.fix("node.missing", "peer"))
    assert peer(pair[0], QUICK).verdict == (0, [])


@pytest.mark.parametrize("limited, side", [(0, "local"), (1, "peer")])
def test_a_small_memlock_limit_stops_rsockets_but_not_rdma_cm(pair, limited, side):
    via = ["", ""]
    via[limited] = f"ulimit -l 64; {NOBODY}"
    serve(pair[1], via=via[1])
    report = peer(pair[0], QUICK, via=via[0])
    assert report.verdict == (1, ["memlock.low"]) and report.finding("memlock.low")["side"] == side
    assert [statuses(report)[it] for it in ("bandwidth", "cm", "rsocket")] == ["ok", "ok", "fail"]


@pytest.mark.slow
def test_with_ibacm_answering(pair):
    pair[0].run("start_ibacm")
    serve(pair[1])
    report = peer(pair[0], QUICK)
    assert report.verdict == (0, []) and statuses(report)["cm"] == "ok"


@pytest.mark.slow
@pytest.mark.own_kernel
def test_with_ibacm_stuck(pair):
    pair[0].run("start_ibacm --stuck")
    serve(pair[1])
    report = peer(pair[0], QUICK)
    assert report.verdict == (1, ["probe.timeout"]) and "ibacm" in report.evidence("probe.timeout")
    assert statuses(report)["bandwidth"] == "ok"


@pytest.mark.slow
@pytest.mark.own_kernel("siw needs the compiler that built the kernel")
def test_iwarp(pair):
    add_siw(pair[0])
    serve(pair[1])
    assert peer(pair[0]).verdict == (1, ["path.no-common-gid"])
    add_siw(pair[1])
    report = peer(pair[0])
    assert report.verdict == (0, []) and len(report.tests(kind="bandwidth", retest=False)) == 3


@pytest.mark.slow
@pytest.mark.own_kernel("siw needs the compiler that built the kernel")
def test_iwarp_where_tcp_has_half_of_the_ports(pair):
    for guest in pair:
        add_siw(guest)
        hold_half_of_the_ports(guest)
    serve(pair[1])
    for _ in range(4):
        report = peer(pair[0], "--duration 0.1")
        assert report.verdict == (0, []) and statuses(report)["rsocket"] == "ok"
