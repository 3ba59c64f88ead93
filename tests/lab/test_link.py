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
    # On a terminal, which script provides, the progress line is redrawn after each sample. Of two
    # more samples, the second began after the change.
    report = read_report(guest.attempt("""
        samples() { grep -o 'of 600' /run/terminal | wc -l; }
        has_samples() { [ $(samples) -ge $1 ]; }
        await_sample() { wait_until has_samples $(($(samples) + 2)); }
        : >/run/terminal
        watch='echo $$ >/run/watcher; exec rdmadoctor link --watch 600 --json >/run/report'
        TERM=xterm env --default-signal=INT script -qfe -c "$watch" /dev/null >/run/terminal &
        await_sample; ip link set eth0 down; await_sample; ip link set eth0 up
        wait_until grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state; await_sample
        kill -INT $(</run/watcher); status=0; wait $! || status=$?
        cat /run/report; exit $status"""))
    assert report.verdict == (0, ["link.flapping"])
    assert "of the 600 asked for" in report.json["notes"][0]


def test_a_bond_with_a_member_down(guest):
    guest.run("""ip link add xbond type bond mode active-backup miimon 100
        for n in 1 2; do ip link add x$n type veth peer y$n; ip link set x$n master xbond
          ip link set y$n up; done
        ip link set xbond up; ip address add 10.9.0.1/24 dev xbond
        rdma link add rxe1 type rxe netdev xbond
        for n in 1 2; do
          wait_until grep -q up /sys/class/net/x$n/operstate
          wait_until grep -q up /sys/class/net/x$n/bonding_slave/mii_status
        done
        wait_until grep -q ACTIVE /sys/class/infiniband/rxe1/ports/1/state""")
    assert doctor(guest, "link").verdict == (0, [])
    guest.run("ip link set y2 down; wait_until grep -q down /sys/class/net/x2/operstate;"
              "wait_until grep -q down /sys/class/net/x2/bonding_slave/mii_status")
    report = doctor(guest, "link")
    assert report.verdict == (0, ["link.bond-degraded"])
    assert "x2, a member of xbond" in report.evidence("link.bond-degraded")


def test_expectations(guest):
    assert doctor(guest, "--no-traffic --expect-ports 1").verdict == (0, [])
    report = doctor(guest, "link --expect-ports 2 --expect-rate 1")
    assert report.verdict == (1, ["device.none", "link.slow"])
