"""Runs rdmadoctor in a guest, and checks every report against the schema."""

import json
import shlex
import shutil
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator  # type: ignore[import]

from guests import Guest, Outcome
from kernels import get_siw
from programs import SOURCE

Json = dict[str, Any]
NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
SCHEMA = json.loads((SOURCE / "docs/report.schema.json").read_text())


@dataclass(frozen=True)
class Report:
    exit: int
    json: Json

    @property
    def alarms(self) -> list[str]:
        return [it["id"] for it in self.json["findings"] if it["severity"] != "info"]

    @property
    def notes(self) -> list[str]:
        return [it["id"] for it in self.json["findings"] if it["severity"] == "info"]

    @property
    def verdict(self) -> tuple[int, list[str]]:
        """The exit status, and the ids of the warnings and failures."""
        return self.exit, self.alarms

    def finding(self, name: str) -> Json:
        return next(it for it in self.json["findings"] if it["id"] == name)

    def fix(self, name: str, where: str | None = None) -> str:
        """The commands of a finding's first fix, as a script."""
        fix = next(it for it in self.finding(name)["fixes"] if where in (None, it["where"]))
        assert fix["commands"], fix
        return "\n".join(fix["commands"])

    def evidence(self, name: str) -> str:
        return "\n".join([self.finding(name)["summary"], *self.finding(name)["evidence"]])

    def tests(self, **wanted: object) -> list[Json]:
        return [it for it in self.json["tests"] if wanted.items() <= it.items()]

    def __repr__(self) -> str:
        shown = {key: self.json.get(key) for key in ("error", "findings")}
        return f"exit {self.exit}: {json.dumps(shown, indent=1)}"


def read_report(outcome: Outcome) -> Report:
    assert outcome.out.startswith("{"), outcome
    report = Report(outcome.status, json.loads(outcome.out))
    print(report)  # pytest shows this if the test fails
    Draft202012Validator(SCHEMA).validate(report.json)
    alarms = [it for it in report.json["findings"] if it["severity"] != "info"]
    assert all(it["summary"] and it["evidence"] and it["fixes"] for it in alarms), report
    if report.exit < 2:
        counted = [it["severity"] for it in alarms if not it["ignored"]]
        still_no = any("nothing was shown to work" in it for it in report.json["notes"])
        assert report.json["status"] == ("fail" if still_no else [*counted, "ok"][0]), report
        assert report.json["checks"] and report.json["verdict"], report
    return report


def doctor(guest: Guest, arguments: str = "check", via: str = "", seconds: float = 120) -> Report:
    return read_report(guest.attempt(f"{via} rdmadoctor {arguments} --json", seconds))


def container(guest: Guest, docker_run: str, root: str = "/", **changes: Json) -> str:
    """Makes a real container as that docker command would, and returns a prefix that enters it."""
    guest.run("mkdir -p /run/bundle/root; cd /run/bundle; rm -f config.json; crun spec;"
              f"mountpoint -q root || mount --bind {root} root; cp config.json /lab/spec.json")
    spec = json.loads((guest.folder / "spec.json").read_text())
    spec["root"] = {"path": "/run/bundle/root", "readonly": False}
    spec["process"].update(terminal=False, args=["@ARGUMENTS@"])
    rlimits = {"memlock": 65536}
    spec["process"]["env"].append("container=docker")
    linux = spec["linux"]
    words = shlex.split(docker_run)
    for flag, value in zip(words, words[1:]):
        if flag == "--device":
            major, minor = (int(it, 16) for it in guest.run(f"stat -c '%t %T' {value}").split())
            node = {"type": "c", "major": major, "minor": minor}
            linux.setdefault("devices", []).append({**node, "path": value, "fileMode": 0o666})
            linux["resources"]["devices"].append({**node, "allow": True, "access": "rw"})
        elif flag == "--volume":
            spec["mounts"].append({"source": value, "destination": value, "options": ["rbind"]})
        elif (flag, value) == ("--network", "host"):
            linux["namespaces"] = [it for it in linux["namespaces"] if it["type"] != "network"]
        elif (flag, value) == ("--ulimit", "memlock=-1:-1"):
            rlimits.pop("memlock", None)
        elif flag == "--ulimit":
            name, limit = value.split("=")
            rlimits[name] = int(limit)
        elif flag == "--memory":
            linux["resources"]["memory"] = {"limit": int(value.removesuffix("m")) << 20}
        elif flag == "--cpus":
            linux["resources"]["cpu"] = {"quota": int(float(value) * 100000), "period": 100000}
    spec["process"]["rlimits"] = [{"type": f"RLIMIT_{name.upper()}", "soft": limit, "hard": limit}
                                  for name, limit in rlimits.items()]
    for section, values in changes.items():
        spec[section].update(values)
    (guest.folder / "spec.json").write_text(json.dumps(spec))
    return "bash /lab/in-container"


def serve(guest: Guest, arguments: str = "", via: str = "") -> None:
    """Starts the server, whose pid is then in /run/server and its output in /run/server.log."""
    guest.run(f"rm -f /run/server.log; ({via} rdmadoctor serve {arguments}) >/run/server.log 2>&1 &"
              "wait_until grep -qs Listening /run/server.log; pgrep -ox rdmadoctor >/run/server")


def peer(guest: Guest, arguments: str = "", via: str = "", seconds: float = 120) -> Report:
    return doctor(guest, f"peer 192.0.2.2 {arguments}", via, seconds)


def on_both(guests: list[Guest], script: str) -> None:
    for guest, job in [(it, it.start(script)) for it in guests]:
        outcome = guest.finish(job)
        assert outcome.status == 0, outcome


def add_siw(guest: Guest) -> None:
    """Replaces rxe0 by siw0. A running guest is sure to see the host's new files only in /lab."""
    shutil.copy(get_siw(guest.kernel), guest.folder)
    guest.run("rdma link delete rxe0; modprobe -a iw_cm libcrc32c crc32c_generic;"
              "[ -e /sys/module/siw ] || insmod /lab/siw.ko;"
              "rdma link add siw0 type siw netdev eth0")


def hold_half_of_the_ports(guest: Guest) -> None:
    """Makes TCP listen on every second port of the range from which local ports are chosen."""
    (guest.folder / "hold.py").write_text(
        "import signal, socket\n"
        "held = [socket.create_server(('', port)) for port in range(20000, 21000, 2)]\n"
        "print('held', flush=True); signal.pause()\n")
    guest.run("need_full_reset; sysctl -qw net.ipv4.ip_local_port_range='20000 20999';"
              "python3 /lab/hold.py >/run/held$$ 2>&1 </dev/null &"
              "wait_until grep -qs held /run/held$$")
