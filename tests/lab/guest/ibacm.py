"""Answers librdmacm's address queries as ibacm does, or with --stuck never answers.

The real ibacm needs an InfiniBand fabric. The messages are those of rdma-core's acm.h, IPv4 only.
"""

import os
import socket
import struct
import sys
import threading

HEADER = struct.Struct("=BBB3xHQ")
ENTRY = struct.Struct("=IH2x64s")
SOURCE, DESTINATION, KERNEL_PATH = 1, 2, 0x2B
IPV4, PATH = 2, 0x10
REPLY, NO_DATA = 0x80, 3


def path_record(source: bytes, destination: bytes) -> bytes:
    record = bytearray(64)
    record[18:24] = b"\xff\xff" + destination[:4]
    record[34:40] = b"\xff\xff" + source[:4]
    record[47:52] = bytes([64, 0, 0x81, 0xFF, 0xFF])  # hop limit, class, reversible, pkey
    record[54:57] = bytes([0x83, 0x83, 0x90])  # MTU 1024, 10 Gb/s, packet lifetime
    return bytes(record)


def answer(entries: bytes) -> bytes:
    given = {flags & 3: data for flags, kind, data in ENTRY.iter_unpack(entries) if kind == IPV4}
    if DESTINATION not in given:
        return b""
    source = given.get(SOURCE, socket.inet_aton(f"192.0.2.{os.environ['NODE']}"))
    path = ENTRY.pack(KERNEL_PATH, PATH, path_record(source, given[DESTINATION]))
    return path if SOURCE in given else path + ENTRY.pack(SOURCE, IPV4, source)


def serve(client: socket.socket) -> None:
    with client:
        while request := client.recv(4096):
            version, opcode, _, _, transaction = HEADER.unpack_from(request)
            body = answer(request[HEADER.size:])
            if "--stuck" not in sys.argv:
                client.send(HEADER.pack(version, opcode | REPLY, 0 if body else NO_DATA,
                                        HEADER.size + len(body), transaction) + body)


with socket.socket(socket.AF_UNIX) as listener:
    listener.bind("/run/ibacm.new")
    listener.listen()
    os.rename("/run/ibacm.new", "/run/ibacm.sock")
    while True:
        threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()
