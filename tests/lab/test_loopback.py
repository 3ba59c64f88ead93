import pytest

from doctor import add_siw, doctor

BRIEF = "loopback --duration 0.05"


@pytest.mark.parametrize("options", [
    "", "--connect cm --qps 3", "--transport ud", "--op write --size 1 --bidirectional",
    "--op read --size 70001 --depth 3", "--op send --qps 4 --mtu 256 --inline 0 --tclass 96",
    "--gid-index 0", "--connect rsocket",
])
def test_payloads_are_verified(guest, options):
    report = doctor(guest, f"{BRIEF} {options}")
    assert report.exit == 0 and report.tests() == report.tests(status="ok", verified=True)
    assert all(0 < it["latency_us"]["min"] <= it["latency_us"]["p50"] <= it["latency_us"]["max"]
               for it in report.tests(kind="latency"))
    assert report.tests(kind="latency") and report.tests(kind="bandwidth")[0]["gbit_per_s"] > 0


def test_iterations_are_exact(guest):
    report = doctor(guest, "loopback --iterations 77 --size 512 --qps 2")
    assert [it["messages"] for it in report.tests()] == [77] * 4


@pytest.mark.own_kernel
def test_expectations(guest):
    assert doctor(guest, f"{BRIEF} --min-bandwidth 0.000001 --max-latency 1e8").verdict == (0, [])
    assert doctor(guest, f"{BRIEF} --min-bandwidth 9000").verdict == (1, ["path.slow"])
    assert doctor(guest, f"{BRIEF} --max-latency 0.001").verdict == (1, ["path.slow"])
    assert doctor(guest, f"{BRIEF} --gid-index 9").verdict == (1, ["env.gid-index"])


def test_check_works_within_2_mib(guest):
    report = doctor(guest, "check --min-bandwidth 0.000001", via="ulimit -l 2048; nobody")
    assert report.verdict == (0, []) and report.tests(kind="bandwidth", size=65536, status="ok")


@pytest.mark.slow
@pytest.mark.own_kernel("siw needs the compiler that built the kernel")
def test_iwarp(guest):
    add_siw(guest)
    assert doctor(guest).verdict == (0, [])
    report = doctor(guest, "loopback --duration 0.2 --size 64 --qps 2 --bidirectional")
    assert len(report.tests(status="ok", connect="cm")) == 4
