"""Sound programs give the same results under `trace`, and draw no finding."""

import re
import shutil

import pytest

from debian import run
from doctor import container
from programs import from_debian
from tracing import install_program, saved_report, trace, trace_command

slow = [pytest.mark.slow, pytest.mark.own_kernel]


@pytest.mark.parametrize("action, connections, requests", [
    pytest.param("threads-and-fork", 8, 20, marks=pytest.mark.own_kernel),
    *(pytest.param(*it, marks=slow) for it in [
        ("transfer", 2, 10), ("transfer-extended", 2, 10), ("get-past-failures", 2, 1),
        ("cancel", 2, 1), ("close-everything", 2, 10)])])
def test_what_could_disturb_a_tracer(guest, action, connections, requests):
    command = f"env {install_program(guest)} {action}"
    traced = trace(guest, command, "--strict")
    assert traced.outcome == guest.attempt(command) and traced.outcome.status == 0
    assert traced.report.json["findings"] == []
    seen = traced.report.json["program"]["connections"]
    assert (len(seen), sum(it["bytes"] for it in seen)) == (connections, 64 * requests)
    assert sum(it["completions"] for it in seen) == 2 * requests


@pytest.mark.slow
@pytest.mark.own_kernel
@pytest.mark.parametrize("server, client, result", [
    ("ib_write_bw -F -n 20", None, r"^ 65536 +20 "),
    ("ib_read_lat -F -n 20", None, r"^ 2 +20 "),
    ("ib_send_bw -F -n 20 -e -R", None, r"^ 65536 +20 "),
    ("ib_send_lat -F -n 20 -c UD -s 1024", None, r"^ 1024 +20 "),
    ("ibv_srq_pingpong -g 1 -n 20 -e", None, "20 iters"),
    ("ibv_uc_pingpong -g 1 -n 20 -e", None, "20 iters"),
    ("ibv_ud_pingpong -g 1 -n 20 -e", None, "20 iters"),
    ("rping -s -C 2", "rping -c -v -C 2 -a 192.0.2.2", "rdma-ping-1"),
    ("rdma_server", "rdma_client -s 192.0.2.2", "end 0"),
    ("ucmatose", "ucmatose -s 192.0.2.2", "return status 0"),
    ("rcopy", "rcopy /etc/passwd 192.0.2.2:/run/copy", r"\d+ bytes in"),
    ("/lab/qperf", "/lab/qperf -cm1 -t 1 192.0.2.2 rc_lat quit", "latency"),
    ("rdmadoctor serve --once", "rdmadoctor peer 192.0.2.2 --duration 0.1", "RDMA works")])
def test_a_stock_program_at_both_ends(pair, server, client, result):
    for guest in pair:
        shutil.copy(from_debian("qperf") / "usr/bin/qperf", guest.folder)
    job = pair[1].start(trace_command(server, "--timeout 100"))
    pair[1].run("up() { rdma_cm_listens || ss -Hltn | grep -q .; }; wait_until up")
    traced = trace(pair[0], client or f"{server} 192.0.2.2", "--timeout 100")
    assert traced.outcome.status == 0 and re.search(result, traced.outcome.out, re.M), traced
    if server == "rcopy":  # It serves for ever.
        pair[1].run("pkill -x rcopy")
    pair[1].finish(job)
    for report, peer in [(traced.report, "192.0.2.2"), (saved_report(pair[1]), "192.0.2.1")]:
        assert report.json["findings"] == [], report
        assert peer in [it["remote_address"] for it in report.json["program"]["connections"]]


@pytest.mark.slow
@pytest.mark.own_kernel
def test_a_static_program_is_judged_by_what_the_kernel_lists(guest):
    source = guest.folder / "static.cpp"
    source.write_text('#include <unistd.h>\nint main(int, char** v) { unsetenv("LD_AUDIT");'
                      " if (fork() == 0) execv(v[1], v + 1); sleep(6); }")
    run("g++", "-static", "-include", "cstdlib", source, "-o", guest.folder / "static")
    report = trace(guest, f"/lab/static {install_program(guest)} idle").report
    assert (report.alarms, report.notes) == ([], ["program.not-seen"])
    assert "It held queue pairs on rxe0" in report.json["verdict"]


@pytest.mark.slow
@pytest.mark.own_kernel
def test_in_a_container_where_no_directory_can_hold_a_library(guest):
    via = container(guest, "--device /dev/infiniband/uverbs0 --network host --volume /lab"
                           " --volume /usr/local/bin")
    guest.run("sed -i 's/\"readonly\": false/\"readonly\": true/' /lab/spec.json")
    outcome = guest.attempt(f"{via} rdmadoctor trace sh -c 'echo $LD_AUDIT;"
                            f" {install_program(guest)} transfer'")
    assert outcome.out.startswith("/proc/") and "It used RDMA" in outcome.err, outcome
