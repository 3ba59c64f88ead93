"""Other releases of rdma-core than the one that the program was compiled against."""

import pytest

from doctor import doctor
from guests import boot
from kernels import get_root

LIBRARIES = "usr/lib/x86_64-linux-gnu"
# An older C library could not run the program, and a newer rdma-core needs its own.
OLDER = f"""mkdir /run/old; cp -a $root/{LIBRARIES}/lib{{ibverbs,rdmacm}}.so* /run/old
    mount --bind $root/{LIBRARIES}/libibverbs /{LIBRARIES}/libibverbs"""
NEWER = """mkdir -p $root/{dev,sys,proc,usr/local/bin}
    cp /usr/local/bin/rdmadoctor $root/usr/local/bin
    for it in dev sys proc; do mount --rbind /$it $root/$it; done"""


@pytest.mark.slow
@pytest.mark.own_kernel("the kernel is not what it tests")
@pytest.mark.parametrize("suite, stage, via, releases", [
    ("bullseye", OLDER, "LD_LIBRARY_PATH=/run/old", range(33, 34)),
    ("forky", NEWER, "chroot {}", range(56, 1000)),
], ids=["bullseye", "forky"])
def test_check_and_loopback(hardware, suite, stage, via, releases):
    root = get_root(suite)
    with boot(hardware, 1) as [guest]:
        guest.run(f"root={root}; {stage}")
        for command in ("check", "loopback --duration 0.05 --connect cm", "addrinfo 192.0.2.1"):
            report = doctor(guest, command, via.format(root))
            assert report.verdict == (0, [])
            assert report.json["facts"]["machine"]["user_space"]["verbs"]["release"] in releases
