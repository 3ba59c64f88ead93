"""Types the commands of a guide into guests."""

import re
from pathlib import Path

from guests import Guest

# Matches a prompt, its command with any continued lines, and the output up to a prompt or fence.
STEP = re.compile(r"^(?P<host>\w+)# (?P<command>(?:.*\\\n)*.*\n)(?P<output>(?:(?!\w+# |```).*\n)*)",
                  re.MULTILINE)


def failures(output: str) -> list[str]:
    return re.findall(r"^  FAIL +(\w+(?: files)?)", output, re.MULTILINE)


def type_in(guest: Guest, command: str) -> tuple[int, str]:
    if command.startswith("rdmadoctor serve"):
        # The server does not return, so it runs in the background, as if in another terminal.
        command = (f"({command}) &>/run/server.log &\n"
                   "wait_until grep -q 'On the other' /run/server.log; cat /run/server.log")
    outcome = guest.attempt(f"set +e; cd /root; ulimit -l 8192; exec 2>&1\n{command}", 240)
    return outcome.status, outcome.out


def follow(guide: Path, hosts: dict[str, Guest], rewrite: bool) -> list[int]:
    """Returns each command's exit status. The checks that fail must be those in the guide."""
    statuses = []

    def step(shown: re.Match[str]) -> str:
        status, output = type_in(hosts[shown["host"]], shown["command"])
        print(shown["command"], output, sep="")
        statuses.append(status)
        assert rewrite or failures(output) == failures(shown["output"])
        assert rewrite or bool(output) == bool(shown["output"])
        return f"{shown['host']}# {shown['command']}{output}"

    text = STEP.sub(step, guide.read_text())
    if rewrite:
        guide.write_text(text)
    return statuses
