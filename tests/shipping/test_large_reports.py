"""--from on reports that are too large for their time, their memory or its limits."""

import json
import os
import signal
import subprocess

import pytest

from large_reports import write_report_with


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "report.json"
    write_report_with(20000, path)
    return path


def error_from(binary, path, *options, memory_mib=None):
    limit = ["prlimit", f"--as={memory_mib << 20}"] if memory_mib else []
    done = subprocess.run([*limit, binary, "--from", path, "--json", *options], capture_output=True)
    error = json.loads(done.stdout)["error"]
    return done.returncode, error["code"], error["message"]


def start_with_stopped_worker(binary, path, *options):
    """The worker is stopped, so that it cannot finish however fast the machine is."""
    process = subprocess.Popen([binary, "--from", path, "--json", *options], stdout=subprocess.PIPE)
    children = ""
    while not children:
        assert process.poll() is None
        children = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True).stdout
    os.kill(int(children), signal.SIGSTOP)
    return process


def test_the_time_limit_and_signals_end_it(binary, large):
    timed = start_with_stopped_worker(binary, large, "--timeout", "5")
    signalled = start_with_stopped_worker(binary, large)
    signalled.terminate()
    for process, code in ((signalled, "interrupted"), (timed, "timeout")):
        assert json.loads(process.communicate(timeout=60)[0])["error"]["code"] == code
        assert process.returncode == 3


@pytest.mark.parametrize("memory_mib", [30, 120])
def test_a_lack_of_memory_is_an_error_and_no_abort(binary, large, memory_mib):
    status, code, message = error_from(binary, large, memory_mib=memory_mib)
    assert (status, code) == (3, "system") and "not enough memory" in message


def test_too_many_values_are_refused_before_they_are_parsed(binary, tmp_path):
    (tmp_path / "wide.json").write_text('{"facts": [' + "{}," * 9_000_000 + "{}]}")
    status, code, message = error_from(binary, tmp_path / "wide.json", memory_mib=200)
    assert (status, code) == (2, "input") and "more than 16000000 values" in message


def test_too_many_devices_are_refused(binary, tmp_path):
    facts = {"machine": {"devices": [{}] * 32769}}
    (tmp_path / "many.json").write_text(
        json.dumps({"schema_version": 1, "options": {}, "facts": facts}))
    assert "more than 32768 devices" in error_from(binary, tmp_path / "many.json")[2]
