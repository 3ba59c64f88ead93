"""Models of machines with real adapters. Each device is SoftRoCE behind stand_in.cpp."""

from dataclasses import dataclass, replace
from enum import Enum


class Link(Enum):
    """The values are those of libibverbs."""

    EFA = 0
    INFINIBAND = 1
    ETHERNET = 2


@dataclass(frozen=True)
class Provider:
    """Each provider's source gives its rules. Where firmware gives a limit, this is a usual one."""

    driver: str
    driver_id: int
    inline: int
    depth: int
    sges: int
    reads: int
    gid_slots: int
    rc: bool = True
    unsignalled: bool = True
    roce_v1: bool = True


MLX5 = Provider("mlx5_core", 1, inline=828, depth=32768, sges=30, reads=16, gid_slots=255)
EFA = Provider("efa", 17, inline=32, depth=512, sges=2, reads=0, gid_slots=1, rc=False,
               unsignalled=False)
BNXT_RE = Provider("bnxt_en", 6, inline=96, depth=65407, sges=6, reads=126, gid_slots=256)
IRDMA = Provider("ice", 9, inline=101, depth=4063, sges=13, reads=64, gid_slots=32, roce_v1=False)


@dataclass(frozen=True)
class Device:
    name: str
    provider: Provider
    pci_id: str
    link: Link
    gbit: int
    slot: str = ""  # by default, one of its own
    board: str = ""
    pcie: tuple[int, int] | None = (32, 16)  # GT/s and lanes; a virtual function has none
    # InfiniBand and EFA ports reach all the others of their network, on both machines. A RoCE port
    # reaches its namesake. With no network, a port reaches only itself.
    network: str | None = "data"
    has_netdev: bool = True
    needs_grh: bool = False
    has_roce: bool = True
    gids_of_eth0: bool = False  # its interface belongs to eth0, as under Azure's netvsc
    bond: bool = False
    given: bool = True  # in a pod: whether it has its device file and its interface
    smi: bool = False
    vpd: str = ""


@dataclass(frozen=True)
class Model:
    devices: list[Device]
    rails: list[str]  # the devices on which `peer` must measure
    in_pod: bool = False


def several(device: Device, numbers: range) -> list[Device]:
    return [replace(device, name=device.name.format(it), slot=device.slot.format(it))
            for it in numbers]


def with_rails(rails: list[Device], *others: Device, in_pod: bool = False) -> Model:
    return Model([*rails, *others], [it.name for it in rails], in_pod)


CX7 = Device("mlx5_{}", MLX5, "15B3:1021", Link.INFINIBAND, 400, board="MT_0000000838")
CX6_DX = Device("mlx5_{}", MLX5, "15B3:101D", Link.ETHERNET, 100, board="MT_0000000436",
                pcie=(16, 16))
VF = replace(CX6_DX, pci_id="15B3:101E", pcie=None)
EFA_DEVICE = Device("rdmap{}s0", EFA, "1D0F:EFA1", Link.EFA, 100, pcie=None, has_netdev=False)
NVSWITCH = replace(CX7, name="mlx5_z{}", gbit=100, slot="0000:05:00.{}", board="MT_0000001121",
                   pcie=(16, 2), network="private", has_netdev=False)

MODELS = {
    "infiniband": with_rails(several(CX7, range(8)),
                             *several(replace(CX6_DX, network=None), range(8, 10))),
    "bond": with_rails([replace(CX6_DX, name="mlx5_bond_0", gbit=200, bond=True)]),
    "pod": with_rails([replace(VF, name="mlx5_3")],
                      *several(replace(VF, given=False), range(3)), in_pod=True),
    "efa": with_rails(several(EFA_DEVICE, range(79, 111))),
    "bnxt_re": with_rails([Device("bnxt_re0", BNXT_RE, "14E4:1760", Link.ETHERNET, 400)]),
    "irdma": with_rails([Device("irdma0", IRDMA, "8086:1592", Link.ETHERNET, 100, pcie=(16, 16))]),
    "azure": with_rails(
        [replace(CX7, name="mlx5_ib0", pci_id="15B3:101E", gbit=200, pcie=None, needs_grh=True)],
        replace(VF, name="mlx5_an0", pci_id="15B3:101A", network=None, gids_of_eth0=True)),
    "b200": with_rails(
        several(replace(CX7, pci_id="15B3:1023", gbit=800, has_netdev=False), range(2)),
        *several(NVSWITCH, range(4)),
        *several(replace(CX7, name="smi{}", smi=True, has_netdev=False), range(2))),
}
