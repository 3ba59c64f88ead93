"""The two machines of a benchmark: lab guests, or real hosts by ssh."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from debian import LabError
from guests import GuestConfig, boot
from kernels import get_kernel


class Host(Protocol):
    def run(self, script: str, seconds: float = 120) -> str:
        """Returns what the bash script prints, and raises LabError if it fails."""


@dataclass(frozen=True)
class RemoteHost:
    name: str

    def run(self, script: str, seconds: float = 120) -> str:
        done = subprocess.run(["ssh", "-o", "BatchMode=yes", "--", self.name, "bash", "-e"],
                              input=script, capture_output=True, text=True, timeout=seconds)
        if done.returncode != 0:
            raise LabError(f"{self.name}: exit {done.returncode} from: {script}\n{done.stderr}")
        return done.stdout


@dataclass(frozen=True)
class Pair:
    client: Host
    server: Host
    address: str


@contextmanager
def lab_pair(binary: Path, kernel: str | None, cpus: int) -> Iterator[Pair]:
    config = GuestConfig(get_kernel(kernel), binary, cpus, memory_mib=2048)
    with boot(config, 2) as (client, server):
        yield Pair(client, server, "192.0.2.2")
