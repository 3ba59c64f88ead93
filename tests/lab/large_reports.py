"""Saved reports with very many devices, for tests and benchmarks of --from."""

import json
from pathlib import Path

from programs import SOURCE


def write_report_with(devices: int, path: Path, faulty: bool = False) -> None:
    """Each device has its own interface and subnet. If `faulty`, a third are down, a third slow."""
    report = json.loads((SOURCE / "tests/fixtures/schema-1/check.json").read_text())
    machine = report["facts"]["machine"]
    model, netdevs = machine["devices"][0], []
    machine["devices"] = []
    for n in range(devices):
        address = f"10.{n // 256}.{n % 256}.1"
        netdevs.append({"name": f"eth{n}", "index": n + 2, "up": True, "carrier": True,
                        "addresses": [{"ip": address, "prefix": 24}]})
        port = {**model["ports"][0], "netdev": f"eth{n}",
                "state": "down" if faulty and n % 3 == 0 else "active",
                "rate_gbit": 25 if faulty and n % 3 == 1 else 100,
                "gids": [{"index": 1, "address": address, "type": "roce_v2", "ifindex": n + 2}]}
        machine["devices"].append({**model, "name": f"mlx5_{n}", "driver_id": 1, "parent": "",
                                   "board": "MT_1", "ports": [port]})
    machine["network"]["netdevs"] = netdevs
    report["facts"]["tests"] = []
    path.write_text(json.dumps(report))
