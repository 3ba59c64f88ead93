"""Turns a guest into a model of models.py: its interfaces, its sysfs and its netlink replies."""

import io
import json
import os
import re
import shutil
import struct
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from debian import run
from guests import Guest
from kernels import HERE, cached
from models import Device, Link, Model

# These are the numbers of <rdma/rdma_netlink.h>.
GET, PORT_GET, GET_CHARDEV = 1, 5, 15
ATTRIBUTES = {"dev_index": 1, "dev_name": 2, "port_index": 3, "fw_version": 5, "node_guid": 6,
              "lid": 9, "sm_lid": 10, "port_state": 12, "port_phys_state": 13, "ndev_name": 51,
              "dev_protocol": 67, "chardev_name": 70, "chardev": 72, "uverbs_driver_id": 73,
              "dev_type": 99}
NLMSG_DONE = 3
ACTIVE, LINK_UP = 4, 5


def get_stand_in() -> Path:
    source = HERE / "stand_in.cpp"

    def build(home: Path, _scratch: Path) -> None:
        run("g++", "-std=c++20", "-shared", "-fPIC", "-static-libstdc++", "-static-libgcc",
            "-Wl,--exclude-libs,ALL", source, "-o", home / "stand_in.so")

    return cached(f"stand-in-{zlib.crc32(source.read_bytes()):08x}", build) / "stand_in.so"


def u8(value: int) -> bytes:
    return struct.pack("B", value)


def u32(value: int) -> bytes:
    return struct.pack("I", value)


def u64(value: int) -> bytes:
    return struct.pack("Q", value)


def netlink_reply(*messages: dict[str, bytes | str | None]) -> bytes:
    reply = b""
    for attributes in messages:
        payload = b""
        for name, value in attributes.items():
            if value is not None:
                data = value.encode() + b"\0" if isinstance(value, str) else value
                payload += struct.pack("HH", 4 + len(data), ATTRIBUTES[name]) + data
                payload += bytes(-len(payload) % 4)
        reply += struct.pack("IHHII", 16 + len(payload), 0x1400, 0, 0, 0) + payload
    return reply + struct.pack("IHHIIi", 20, NLMSG_DONE, 0, 0, 0, 0)


@dataclass(frozen=True)
class Port:
    """A device as it is on one of the two machines. `number` is its place in the model."""

    device: Device
    number: int
    node: int

    @property
    def interface(self) -> str:
        """The interface under the SoftRoCE device."""
        return f"x{self.number}"

    @property
    def backing_address(self) -> str:
        return f"10.{self.number + 1}.0.{self.node}"

    @property
    def netdev(self) -> str:
        """The interface that the model's kernel would name."""
        own = f"xown{self.number}"
        return own if self.device.bond or self.device.gids_of_eth0 else self.interface

    @property
    def lid(self) -> int:
        if self.device.link != Link.INFINIBAND:
            return 0
        # Each machine's own subnet manager numbers a private subnet in the same way.
        return self.number + (1 if self.device.network == "private" else 100 * self.node)

    @property
    def guid(self) -> int:
        return 0 if self.device.link == Link.EFA else 0x1000 * self.node + self.number

    def gids(self) -> list[tuple[str, int]]:
        """Each slot's address and type."""
        default = f"fe80::{self.node}:{self.number + 1}"
        if self.device.link != Link.ETHERNET:
            return [(default, 0)]
        own = f"192.0.2.{self.node}" if self.device.gids_of_eth0 else self.backing_address
        types = [1, 2] if self.device.provider.roce_v1 else [2]
        slots = [(address, it) for address in (default, f"::ffff:{own}") for it in types]
        return slots if self.device.has_roce else []

    def reaches(self, other: "Port") -> bool:
        network = self.device.network
        if network is None or network != other.device.network or other.device.smi:
            return self == other
        if self.device.link == Link.ETHERNET:
            return self.number == other.number
        return self.device.link == other.device.link and (
            network != "private" or self.node == other.node)


def interface_commands(port: Port) -> list[str]:
    name = port.interface
    commands = [f"link add {name} link eth1 type macvlan"]
    if port.device.bond:
        ends = f"local 192.0.2.{port.node} remote 192.0.2.{3 - port.node}"
        commands = [f"link add {name} type bond mode balance-xor xmit_hash_policy layer3+4"]
        commands += [f"link add {member} master {name} type gretap {ends} key {key}"
                     for key, member in enumerate((port.netdev, "xsecond"), 1)]
    elif port.device.gids_of_eth0:
        commands.append(f"link add {port.netdev} up type dummy")
    return [*commands, f"link set {name} addrgenmode none", f"link set {name} up",
            f"addr add {port.backing_address}/24 dev {name}"]


def sysfs_files(port: Port) -> dict[str, str]:
    """The paths are below /sys/class/infiniband. A content of "-> TARGET" makes a link."""
    device = port.device
    address = device.slot or f"0000:{port.number + 16:02x}:00.0"
    bridge = f".pci/0000:00:{port.number:02x}.0"
    function = f"{bridge}/{address}"
    own = {"device": f"-> ../{function}", "board_id": device.board,
           "ports/1/state": "4: ACTIVE", "ports/1/rate": f"{device.gbit} Gb/sec (4X NDR)",
           "ports/1/link_layer": ["Unknown", "InfiniBand", "Ethernet"][device.link.value],
           "ports/1/pkeys/0": "0xffff"}
    files = {f"{device.name}/{name}": text for name, text in own.items()}
    files[f"{function}/uevent"] = (f"DRIVER={device.provider.driver}\nPCI_ID={device.pci_id}\n"
                                   f"PCI_SLOT_NAME={address}")
    files[f"{function}/vpd"] = device.vpd
    if device.link == Link.INFINIBAND and device.has_netdev:
        files[f"{function}/net/{port.netdev}/dev_port"] = "0"
    if device.pcie is None:
        return {**files, f"{function}/physfn": ""}
    for end in (bridge, function):
        for state in ("max", "current"):
            files[f"{end}/{state}_link_speed"] = f"{device.pcie[0]}.0 GT/s PCIe"
            files[f"{end}/{state}_link_width"] = str(device.pcie[1])
    return files


def verbs_file(port: Port, everyone: list[Port], ifindex: int) -> str:
    device, provider = port.device, port.device.provider
    limits = {"inline": provider.inline, "depth": provider.depth, "sges": provider.sges,
              "reads": provider.reads, "rc": provider.rc, "unsignalled": provider.unsignalled,
              "gid_slots": provider.gid_slots if device.has_roce else 0, "lid": port.lid,
              "link_layer": device.link.value, "needs_grh": device.needs_grh}
    lines = [f"{name} {int(value)}" for name, value in limits.items()]
    lines += [f"gid {index} {address} {kind} {ifindex if kind else 0}"
              for index, (address, kind) in enumerate(port.gids())]
    lines.append(f"reaches self ::ffff:{port.backing_address}")
    for other in filter(port.reaches, everyone):
        names = [str(other.lid)] if other.lid else [address for address, _ in other.gids()]
        lines += [f"reaches {name} ::ffff:{other.backing_address}" for name in names]
    return "\n".join(lines)


def netlink_files(ports: list[Port], indexes: dict[str, int],
                  device_files: dict[str, tuple[str, int]]) -> dict[str, bytes]:
    files = {}
    listed: list[dict[str, bytes | str | None]] = []
    for port in ports:
        device = port.device
        index = indexes.get(device.name, 1000 + port.number)
        infiniband = device.link == Link.INFINIBAND
        shows_netdev = device.link == Link.ETHERNET and device.given
        listed.append({"dev_index": u32(index), "dev_name": device.name, "fw_version": "1.0",
                       "node_guid": u64(port.guid), "dev_type": u8(1) if device.smi else None,
                       "dev_protocol": [None, "ib", "roce"][device.link.value]})
        files[f"netlink-{PORT_GET}-{index}"] = netlink_reply(*(
            {"port_index": u32(number), "port_state": u8(ACTIVE), "port_phys_state": u8(LINK_UP),
             "lid": u32(port.lid) if infiniband else None, "sm_lid": u32(1) if infiniband else None,
             "ndev_name": port.netdev if shows_netdev else None}
            for number in range(1, 5 if device.smi else 2)))
        if not device.smi:
            name, minor = device_files[device.name]
            files[f"netlink-{GET_CHARDEV}-{index}"] = netlink_reply({
                "chardev_name": name, "chardev": u64(os.makedev(231, minor)),
                "uverbs_driver_id": u32(device.provider.driver_id)})
    return {**files, f"netlink-{GET}": netlink_reply(*listed)}


def write_archive(path: Path, files: dict[str, bytes]) -> None:
    with tarfile.open(path, "w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if content.startswith(b"-> "):
                entry.type, entry.linkname = tarfile.SYMTYPE, content[3:].decode()
            else:
                entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def add_backing_devices(guest: Guest, ports: list[Port]) -> None:
    backed = [it for it in ports if not it.device.smi]
    links = "\n".join(line for it in backed for line in interface_commands(it))
    devices = "\n".join(f"link add {it.device.name} type rxe netdev {it.interface}"
                        for it in backed)
    # The macvlans share one cable, where each would otherwise answer ARP for all.
    guest.run(f"""need_full_reset; rdma link delete rxe0; ip link set eth1 up mtu 9000
        sysctl -qw net.ipv4.conf.all.arp_ignore=1
        ip -batch - <<<'{links}'; rdma -b - <<<'{devices}'""")


def describe_devices(guest: Guest, model: Model, node: int) -> None:
    """Writes the model's files. Call it again to change a device that is already there."""
    everyone = [Port(it, number, end) for end in (1, 2) for number, it in enumerate(model.devices)]
    ports = [it for it in everyone if it.node == node]
    devices, links, *uverbs = guest.run(
        "rdma -j dev; ip -j link; cd /sys/class/infiniband_verbs; grep . */ibdev */dev").split("\n")
    indexes = {it["ifname"]: it["ifindex"] for it in json.loads(devices)}
    ifindexes = {it["ifname"]: it["ifindex"] for it in json.loads(links)}
    listing = "\n".join(uverbs)
    minors = dict(re.findall(r"(\w+)/dev:231:(\d+)", listing))
    device_files = {device: (name, int(minors[name]))
                    for name, device in re.findall(r"(\w+)/ibdev:(\w+)", listing)}
    files = {f"run/model/{name}": content
             for name, content in netlink_files(ports, indexes, device_files).items()}
    for port in ports:
        holder = ifindexes.get("eth0" if port.device.gids_of_eth0 else port.interface, 0)
        files[f"run/model/verbs-{port.device.name}"] = verbs_file(port, everyone, holder).encode()
        files.update({f"sys/class/infiniband/{name}": text.encode()
                      for name, text in sysfs_files(port).items()})
    write_archive(guest.folder / "model.tar", files)
    guest.run("mkdir -p /run/model; hide /run/model; hide /sys/class/infiniband;"
              "tar -C / -mxf /lab/model.tar")
    if model.in_pod:
        given = " ".join(device_files[it.name][0] for it in model.devices if it.given)
        guest.run(f"cd /dev/infiniband; tar -cf /run/given.tar rdma_cm {given};"
                  "hide /dev/infiniband; tar -C /dev/infiniband -xf /run/given.tar")


def become(guests: list[Guest], model: Model) -> str:
    """Returns the prefix of a command that is to see the model."""
    for node, guest in enumerate(guests, 1):
        shutil.copy(get_stand_in(), guest.folder)
        guest.run("cp /lab/stand_in.so /run")
        add_backing_devices(guest, [Port(it, n, node) for n, it in enumerate(model.devices)])
        describe_devices(guest, model, node)
    return "LD_PRELOAD=/run/stand_in.so" + (" KUBERNETES_SERVICE_HOST=pod" if model.in_pod else "")
