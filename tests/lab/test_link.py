"""`link`: watching, holders, bonds and expectations, as far as SoftRoCE can show them."""

from doctor import doctor, read_report


def test_a_quiet_link_shows_who_holds_it(guest):
    guest.run("ibv_rc_pingpong -g 1 >/dev/null &"
              "wait_until sh -c 'rdma resource show qp | grep -q pingpong'")
    report = doctor(guest, "link --watch 1")
    assert report.verdict == (0, [])
    device = report.json["devices"][0]
    assert device["ports"][0]["watch"]["seconds"] >= 1
    assert [(it["program"], it["queue_pairs"], it["memory_regions"])
            for it in device["holders"]] == [("ibv_rc_pingpong", 1, 1)]


def test_a_flap_is_seen_and_ctrl_c_reports(guest):
    report = read_report(guest.attempt("""
        env --default-signal=INT rdmadoctor link --watch 600 --json & watcher=$!
        wait_until pgrep -x rdmadoctor >/dev/null; sleep 3
        ip link set eth0 down; sleep 1; ip link set eth0 up; sleep 1
        kill -INT $watcher; wait $watcher"""))
    assert report.verdict == (0, ["link.flapping"])
    assert "of the 600 asked for" in report.json["notes"][0]


def test_a_bond_with_a_member_down(guest):
    guest.run("""ip link add xbond type bond mode active-backup miimon 100
        for n in 1 2; do ip link add x$n type veth peer y$n; ip link set x$n master xbond
          ip link set y$n up; done
        ip link set xbond up; ip address add 10.9.0.1/24 dev xbond
        rdma link add rxe1 type rxe netdev xbond
        wait_until grep -q up /sys/class/net/x2/operstate""")
    assert doctor(guest, "link").verdict == (0, [])
    guest.run("ip link set y2 down; wait_until grep -q down /sys/class/net/x2/operstate")
    report = doctor(guest, "link")
    assert report.verdict == (0, ["link.bond-degraded"])
    assert "x2, a member of xbond" in report.evidence("link.bond-degraded")


def test_expectations(guest):
    assert doctor(guest, "--no-traffic --expect-ports 1").verdict == (0, [])
    report = doctor(guest, "link --expect-ports 2 --expect-rate 1")
    assert report.verdict == (1, ["device.none", "link.slow"])
