"""The figures that are reported are true."""

import re

import pytest

from doctor import peer, serve

ONLY_WRITES = "--connect verbs --op write --only bandwidth"


def test_the_bytes_agree_with_the_devices_own_counter(pair):
    serve(pair[1])
    report = peer(pair[0], ONLY_WRITES)
    test = report.tests(kind="bandwidth")[0]
    received = int(pair[1].run("cat /sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts"))
    packets = sum((it["messages"] + it["warm_up_messages"]) * 65536 // it["mtu"]
                  for it in report.tests(kind="bandwidth"))
    # The rungs below add a few packets of their own.
    assert packets <= received <= packets + 30
    assert test["gbit_per_s"] == pytest.approx(test["messages"] * 65536 * 8 / test["seconds"] / 1e9)


def test_a_shaped_link_gives_its_rate_as_perftest_does(pair):
    pair[0].run("untidy; tc qdisc add dev eth0 root tbf rate 8mbit burst 32k limit 4m")
    serve(pair[1])
    ours = peer(pair[0], f"{ONLY_WRITES} --duration 2").tests(kind="bandwidth")[0]["gbit_per_s"]
    perftest = "ib_write_bw -F -n 40 -u 18"
    pair[1].run(f"{perftest} & up() {{ ss -Hltn | grep -q 18515; }}; wait_until up")
    row = re.findall(r"^ 65536 .*", pair[0].run(f"{perftest} 192.0.2.2"), re.M)[-1].split()
    assert ours == pytest.approx(float(row[3]) * 2**20 * 8 / 1e9, rel=0.1)
    assert ours == pytest.approx(0.008 * 1024 / 1082, rel=0.1)  # 58 bytes of headers a packet
