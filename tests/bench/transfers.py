"""Bandwidth, message rate and latency, from rdmadoctor and from perftest."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from debian import LabError
from hosts import Host, Pair

PORT = 18611


@dataclass(frozen=True)
class Measure:
    name: str
    op: str
    size: int
    iterations: int  # In the lab, this many take less than a second.
    flags_to_try: tuple[str, ...]
    latency: bool = False

    @property
    def unit(self) -> str:
        return "us" if self.latency else "msg/s" if self.size < 4096 else "MiB/s"

    def of(self, messages_per_s: float) -> float:
        return messages_per_s if self.unit == "msg/s" else messages_per_s * self.size / 2**20


MEASURES = [
    Measure("write-64K", "write", 65536, 256, ("", "-t 16", "-l 8 -Q 8 -t 32", "-q 2 -t 16")),
    Measure("read-64K", "read", 65536, 256, ("", "-e", "-e -t 16", "-e -q 2 -t 16")),
    Measure("send-64K", "send", 65536, 256, ("", "-e", "-e -t 16", "-l 8 -Q 8 -t 32")),
    Measure("write-64B", "write", 64, 8192, ("", "-l 32 -Q 32", "-l 64 -Q 64 -t 256")),
    Measure("send-latency", "send", 2, 1000, ("", "-e"), latency=True),
]


def start_listener(host: Host, command: str, port: int) -> str:
    """Starts the command, waits until it listens, and returns its pid."""
    return host.run(f"{command} >/dev/null 2>&1 </dev/null &"
                    f"until ss -Hltn 'sport = {port}' | grep -q .; do kill -0 $!; done; echo $!")


def run_both_ends(pair: Pair, command: str, via: str, seconds: int) -> str:
    """Returns the client's output, which has no result if it hangs, as `ib_send_lat -e` may."""
    pid = start_listener(pair.server, f"timeout {seconds} {command}", PORT + 1).strip()
    output = pair.client.run(f"timeout {seconds} {via} {command} {pair.address} || [ $? = 124 ]",
                             seconds + 60)
    pair.server.run(f"while grep -qs '^State:.[^Z]' /proc/{pid}/status; do sleep 0.02; done")
    return output


def perftest(pair: Pair, measure: Measure, flags: str, scale: int = 1, via: str = "") -> float:
    command = (f"ib_{measure.op}_{'lat' if measure.latency else 'bw'} -F -p {PORT + 1} "
               f"-s {measure.size} -n {measure.iterations * scale} {flags}")
    for _ in range(5):
        output = run_both_ends(pair, command, via, 300 if via or scale > 1 else 8)
        if rows := re.findall(rf"^ {measure.size} .*", output, re.M):
            figure = float(rows[-1].split()[4])
            return figure if measure.latency else measure.of(figure * 1e6)
        print(f"no result, trying again: {command}", file=sys.stderr)
    raise LabError(f"no result from {command}")


@contextmanager
def serving(pair: Pair) -> Iterator[None]:
    pid = start_listener(pair.server, f"rdmadoctor serve --port {PORT} --idle-timeout 900", PORT)
    try:
        yield
    finally:
        pair.server.run(f"kill {pid}")


def rdmadoctor_command(pair: Pair, measure: Measure) -> str:
    """The options choose the test; how it is run is left to the defaults."""
    return (f"rdmadoctor peer {pair.address}:{PORT} --json --connect verbs --op {measure.op} "
            f"--size {measure.size} --only {'latency' if measure.latency else 'bandwidth'}")


def rdmadoctor(pair: Pair, measure: Measure, flags: str = "") -> float:
    tests = json.loads(pair.client.run(f"{rdmadoctor_command(pair, measure)} {flags}"))["tests"]
    test = next(it for it in tests if "seconds" in it)
    if measure.latency:
        return float(test["latency_us"]["p50"])
    return measure.of(test["messages_per_s"])
