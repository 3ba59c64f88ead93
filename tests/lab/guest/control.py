"""A client of the control protocol that sends any message, valid or not. It runs in a guest."""

import json
import socket
import struct
from typing import Any

Message = dict[str, Any]


class Client:
    def __init__(self) -> None:
        self.socket = socket.create_connection(("192.0.2.2", 18600), timeout=20)
        self.input = self.socket.makefile("rb")

    def send(self, **message: object) -> None:
        payload = json.dumps(message).encode()
        self.socket.sendall(struct.pack("!I", len(payload)) + payload)

    def receive(self) -> Message:
        while True:
            [length] = struct.unpack("!I", self.input.read(4))
            message: Message = json.loads(self.input.read(length))
            if message["type"] not in ("heartbeat", "wait"):
                return message

    def greet(self, version: int = 1) -> Message:
        self.receive()
        self.send(type="hello",
                  hello={"program": "rdmadoctor", "version": version, "oldest_version": version})
        return self.receive()

    def ask(self, **spec: object) -> Message:
        """Asks for a test between rxe0 here and there, and returns the first answer."""
        [port] = self.greet()["machine"]["devices"][0]["ports"]
        [gid] = [it for it in port["gids"] if it["address"] == "192.0.2.2"]
        ends = [{"device": "rxe0", "fabric": "roce", "mtu": 1024, "ip": ip,
                 "gid": {**gid, "address": ip}} for ip in ("192.0.2.1", "192.0.2.2")]
        self.send(type="test", test=1, card={"qp_numbers": [99]},
                  plan={"spec": spec, "local": ends[0], "remote": ends[1]})
        return self.receive()
