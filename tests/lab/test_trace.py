"""Programs that fail or hang on a sound machine, and what `trace` says of each."""

import re

import pytest

from doctor import NOBODY, add_siw, doctor, on_both, read_report, serve
from tracing import install_program, start_server, trace, with_server

PINGPONG = "ibv_rc_pingpong -e -n 2"
REGISTER = '''python3 -Sc '
import ctypes as c, sys
v = c.CDLL(sys.argv[1]); p = c.c_void_p
v.ibv_get_device_list.restype = c.POINTER(p)
v.ibv_open_device.restype = v.ibv_alloc_pd.restype = v.ibv_reg_mr.restype = p
pd = v.ibv_alloc_pd(p(v.ibv_open_device(p(v.ibv_get_device_list(None)[0]))))
sys.exit(not v.ibv_reg_mr(p(pd), c.create_string_buffer(16 << 20), c.c_size_t(16 << 20), 1))' '''
slow = pytest.mark.slow


def option_in_fix(traced):
    return re.search(r"run \S+ with (.*)", traced.report.json["findings"][0]["fixes"][0]["text"])[1]


def test_a_program_without_a_gid_works_with_the_option_that_is_printed(guest):
    traced = trace(guest, with_server(PINGPONG, f"{PINGPONG} 127.0.0.1"))
    assert traced.outcome.status == 1 and traced.report.alarms == ["program.no-grh"]
    cured = f"{PINGPONG} {option_in_fix(traced)}"
    traced = trace(guest, with_server(cured, f"{cured} 127.0.0.1"))
    assert traced.outcome.status == 0 and traced.report.json["findings"] == []
    for it in traced.report.json["program"]["connections"]:
        assert (it["subject"], it["gid_index"], it["remote_address"], it["mtu"], it["bytes"]) == (
            "rxe0/1", 1, "192.0.2.1", 1024, 2 * 4096)
    assert len(traced.report.json["program"]["connections"]) == 2


def test_the_limit_is_that_of_the_process_and_a_renamed_library_is_seen(guest):
    guest.run("cp /usr/lib/x86_64-linux-gnu/libibverbs.so.1 /run/libwheel-1a2b.so")
    traced = trace(guest, f"prlimit --memlock=8388608 {NOBODY} {REGISTER} /run/libwheel-1a2b.so")
    assert traced.report.alarms == ["memlock.low"] and traced.outcome.err == ""
    assert "16 MiB" in traced.report.evidence("memlock.low")
    assert "ctypes" not in str(traced.report.json)


@pytest.mark.parametrize("action, finding, words", [
    ("wrong-lkey", "program.buffer", "lkey 0x7777, which is that of no memory region"),
    pytest.param("wrong-lkey-extended", "program.buffer", "lkey 0x7777", marks=[
        pytest.mark.own_kernel("old SoftRoCE has no extended queues")]),
    *(pytest.param(*it, marks=[slow, pytest.mark.own_kernel]) for it in [
        ("wrong-rkey", "program.buffer", "the peer refused an RDMA write of 64 B"),
        ("out-of-bounds", "program.buffer", "offset 4090 of a memory region of 4 KiB"),
        ("no-remote-write", "program.buffer", "no memory region of the target has REMOTE_WRITE"),
        ("no-local-write", "program.buffer", "without local write"),
        ("no-receive", "program.not-ready", "posted 0 receives"),
        ("no-receive-within-the-timeout", "program.not-ready", "RETRY_EXC_ERR"),
        ("full-queue", "program.exceeds-limit", "the receive queue is full"),
        ("wrong-psn", "program.no-answer", "its rq_psn is 0x64"),
        ("empty-gid", "program.gid", "GID index 5 is an empty slot"),
        ("short-mask", "program.failed", "lacks IBV_QP_MIN_RNR_TIMER"),
        ("large-inline", "program.exceeds-limit", "4000 bytes of inline data"),
        ("crash-after-failure", "program.exceeds-limit", "cqe 1073741824"),
        ("many-connections", "program.buffer", "lkey 0x7777")])])
def test_a_mistake_is_named(guest, action, finding, words):
    traced = trace(guest, f"{install_program(guest)} {action}", "--timeout 200")
    assert traced.report.alarms == [finding] and words in traced.report.evidence(finding)
    assert traced.outcome.status == (139 if "crash" in action else 3)


@slow
@pytest.mark.own_kernel
def test_a_queue_that_is_too_deep_works_with_the_value_that_is_printed(guest):
    traced = trace(guest, f"{PINGPONG} -g 1 -r 100000")
    assert "cqe 100001, but rxe0 allows 32767" in traced.report.evidence("program.exceeds-limit")
    cured = f"{PINGPONG} -g 1 {option_in_fix(traced)}"
    guest.run(with_server(cured, f"{cured} 127.0.0.1"))


@slow
@pytest.mark.own_kernel
@pytest.mark.parametrize("server, client, finding, words", [
    ("-g 0", "-g 1", "program.gid", "the peer's GID 192.0.2.1 is IPv4"),
    ("-g 1 -s 100", "-g 1 -s 4000", "program.buffer", "met a receive buffer of 100 B")])
def test_ends_that_disagree(guest, server, client, finding, words):
    traced = trace(guest, with_server(f"{PINGPONG} {server}", f"{PINGPONG} {client} 127.0.0.1"),
                   "--timeout 30")
    assert traced.report.alarms == [finding] and words in traced.report.evidence(finding)


@pytest.mark.parametrize("command, finding", [
    ("rping -c -a 192.0.2.1 -C 1", "program.no-listener"),
    *(pytest.param(*it, marks=[slow, pytest.mark.own_kernel]) for it in [
        ("rdma_client -s 192.0.2.1", "program.no-listener"),
        ("rstream -s 192.0.2.1", "program.no-listener"),
        ("rping -c -a 192.0.2.77 -C 1", "program.no-answer"),
        ("rping -s -a 203.0.113.1", "addr.not-rdma")])])
def test_rdma_cm(guest, command, finding):
    assert trace(guest, command).report.alarms == [finding]


@slow
@pytest.mark.own_kernel("siw needs the compiler that built the kernel")
def test_on_iwarp(guest):
    add_siw(guest)
    assert trace(guest, "rdma_client -s 192.0.2.1").report.alarms == ["program.no-listener"]
    guest.run("rping -s -a 192.0.2.1 -C 1 &>/dev/null & wait_until rdma_cm_listens")
    report = trace(guest, "rping -c -a 192.0.2.1 -C 1").report
    assert report.alarms == []
    assert report.json["program"]["connections"][0]["remote_address"] == "192.0.2.1"


@slow
@pytest.mark.own_kernel
def test_a_fault_of_the_machine_goes_before_its_symptom(guest):
    report = trace(guest, f"{PINGPONG} -g 1", via="hide /dev/infiniband;").report
    assert report.alarms == ["node.missing"] and report.json["status"] == "fail"
    assert "ibv_get_device_list" in report.evidence("node.missing")


@slow
def test_a_hang_from_a_large_mtu_ends_with_the_option_that_is_printed(pair):
    start_server(pair[1], f"{PINGPONG} -g 1 -m 4096")
    traced = trace(pair[0], f"{PINGPONG} -g 1 -m 4096 192.0.2.2", "--timeout 12")
    if pair[0].kernel.version < (6, 0):  # That SoftRoCE fragments the packets, so it works.
        assert traced.outcome.status == 0 and traced.report.alarms == []
        return
    assert traced.report.alarms == ["program.mtu"]
    cured = f"{PINGPONG} -g 1 -p 18516 {option_in_fix(traced)}"
    start_server(pair[1], cured, 18516)
    pair[0].run(f"{cured} 192.0.2.2")


@slow
def test_a_hang_behind_a_firewall_is_settled_by_the_command_that_is_printed(pair):
    pair[1].run("drop udp dport 4791")
    start_server(pair[1], "ib_write_bw -F -n 20")
    report = trace(pair[0], "ib_write_bw -F -n 20 192.0.2.2", "--timeout 15").report
    assert report.alarms == ["program.no-answer"]
    assert "they left and none came back" in report.evidence("program.no-answer")
    serve(pair[1])
    settled = read_report(pair[0].attempt(report.fix("program.no-answer", "shell") + " --json"))
    assert settled.alarms == ["path.blocked"]


@slow
@pytest.mark.own_kernel
def test_hangs_that_are_not_the_networks(guest):
    program = install_program(guest)
    traced = trace(guest, f"{program} no-receive-for-ever", "--timeout 8")
    assert traced.report.alarms == ["program.not-ready"] and traced.outcome.status == 143
    report = trace(guest, f"{program} idle", "--timeout 8").report
    assert report.alarms == [] and "no request was lost" in report.json["verdict"]
    report = trace(guest, f"{PINGPONG} -g 1", "--timeout 5").report
    assert "without a peer" in report.evidence("program.no-rdma")


@slow
@pytest.mark.own_kernel
def test_the_wrong_port_is_named_and_the_right_one_works(pair):
    on_both(pair, "add_rxe 1 10.1.$NODE.1/24")
    # The server of ibv_rc_pingpong connects first, so the wrong end must be the server.
    pair[1].run(f"(until timeout 15 {PINGPONG} -g 1 -d rxe0 192.0.2.1; do sleep 0.5; done)"
                " &>/dev/null &")
    traced = trace(pair[0], f"{PINGPONG} -g 1 -d rxe1", "--timeout 10")
    assert traced.report.alarms == ["program.gid"]
    pair[0].run(f"{PINGPONG} -g 1 {option_in_fix(traced)}")


@slow
@pytest.mark.own_kernel
def test_a_report_replays_and_is_redacted(guest):
    guest.run("rdmadoctor trace --json --output /run/saved.json rping -c -a 192.0.2.1 -C 1 || :")
    report = doctor(guest, "--from /run/saved.json --redact")
    assert report.verdict == (1, ["program.no-listener"]) and "192.0.2.1" not in str(report.json)


@slow
@pytest.mark.own_kernel
def test_a_running_process_is_asked_for_its_queue_pairs(guest):
    guest.run(f"{install_program(guest)} idle >/run/idle & echo $! >/run/pid;"
              "wait_until grep -q idle /run/idle")
    report = doctor(guest, "trace --pid $(</run/pid)")
    assert "holds 2 queue pairs on rxe0" in report.json["verdict"]
    assert "holds 2 queue pairs" in str(doctor(guest, "check --pid $(</run/pid)").json["notes"])
    assert "holds no queue pair" in doctor(guest, "trace --pid $$").json["verdict"]
