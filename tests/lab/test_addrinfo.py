import pytest

from doctor import add_siw, doctor, hold_half_of_the_ports


@pytest.mark.parametrize("endpoint, finding, evidence", [
    ("198.51.100.9", "addr.not-rdma", "leaves by xplain"),
    ("203.0.113.1", "addr.not-rdma", "no route"),
    ("192.0.2.99", "addr.not-rdma", "does not answer"),
    ("fd00::1:9600", "addr.not-rdma", "without a port"),
    ("no-such-host.invalid", "addr.unresolved", "no address"),
])
def test_an_address_that_does_not_lead_to_rdma(guest, endpoint, finding, evidence):
    guest.run("ip link add xplain up type dummy; ip addr add 198.51.100.1/24 dev xplain")
    report = doctor(guest, f"addrinfo {endpoint}")
    assert report.verdict == (1, [finding]) and evidence in report.evidence(finding)


def test_a_neighbour_resolves(pair):
    for endpoint in ("192.0.2.2:7471", "fe80::5054:ff:fe00:2%eth0"):
        report = doctor(pair[0], f"addrinfo {endpoint}")
        assert report.verdict == (0, []) and report.json["entries"][0]["device"] == "rxe0"


def test_without_rdma_cm(guest):
    guest.run("rmmod rdma_ucm; block_module rdma_ucm")
    assert doctor(guest, "addrinfo 192.0.2.1").verdict == (1, ["cm.failed"])


def test_ibacm_puts_af_ib_first(guest):
    guest.run("start_ibacm")
    report = doctor(guest, "addrinfo 192.0.2.1:7471")
    assert report.verdict == (0, ["addr.ib-first"])
    assert [(it["family"], it["route_bytes"] > 0) for it in report.json["entries"]] == [
        ("AF_IB", True), ("AF_INET", True)]


@pytest.mark.own_kernel
@pytest.mark.slow
def test_a_stuck_ibacm(guest):
    guest.run("start_ibacm --stuck")
    report = doctor(guest, "addrinfo 192.0.2.1:7471")
    assert report.verdict == (1, ["probe.timeout"]) and "ibacm" in report.evidence("probe.timeout")


def start_rping(guest, options=""):
    guest.run(f"rping -s -p 7174 {options} &>/dev/null </dev/null & wait_until rdma_cm_listens")


@pytest.mark.slow
def test_a_probe_tells_a_service_from_a_closed_port_and_from_silence(pair):
    start_rping(pair[1])
    report = doctor(pair[0], "addrinfo 192.0.2.2:7174 --probe")
    assert report.verdict == (0, []) and report.json["probe"]["answer"] == "accepted"
    report = doctor(pair[0], "addrinfo 192.0.2.2:7175 --probe")
    assert report.verdict == (1, ["program.no-listener"])
    pair[1].run("drop udp dport 4791")
    assert doctor(pair[0], "addrinfo 192.0.2.2:7175 --probe").verdict == (1, ["program.no-answer"])


@pytest.mark.slow
@pytest.mark.own_kernel("siw needs the compiler that built the kernel")
def test_a_probe_on_iwarp_where_tcp_has_half_of_the_ports(pair):
    for guest in pair:
        add_siw(guest)
    hold_half_of_the_ports(pair[0])
    start_rping(pair[1], "-P")
    for _ in range(8):
        report = doctor(pair[0], "addrinfo 192.0.2.2:7174 --probe")
        assert report.verdict == (0, []) and report.json["probe"]["answer"] == "accepted"


@pytest.mark.slow
@pytest.mark.own_kernel
def test_the_port_of_nvme_needs_its_module(guest):
    assert doctor(guest, "addrinfo 192.0.2.1:4420").verdict == (0, [])
    guest.run("block_module nvme_rdma")
    assert doctor(guest, "addrinfo 192.0.2.1:4420").verdict == (0, ["ulp.module-missing"])
