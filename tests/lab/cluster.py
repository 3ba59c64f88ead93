"""Clusters for mesh: eight network namespaces in one guest, or two guests under Slurm."""

from pathlib import Path

from debian import Suite, own_suite
from doctor import Report, on_both, read_report
from guests import Guest, Outcome
from kernels import cached

HOSTS = 8
# Host N is the namespace nN, with rxe1N on its interface rail, and xN joins it to the bridge.
NAMESPACES = f"""need_full_reset; modprobe -a bridge veth; rdma link delete rxe0
    ip link add xswitch up type bridge
    for ((n = 0; n < {HOSTS}; n++)); do
      ip netns add n$n
      ip link add x$n up mtu 9000 master xswitch type veth peer name rail mtu 9000 netns n$n
      printf '%s\\n' 'link set lo up' "addr add 10.8.0.1$n/24 dev rail" 'link set rail up' |
        ip -n n$n -batch -
      ip netns exec n$n rdma link add rxe1$n type rxe netdev rail
    done"""
SLURM_CONF = """ClusterName=lab SlurmctldHost=node1 SlurmUser=root AuthType=auth/none
    CredType=cred/none ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none
    MailProg=/bin/true ReturnToService=2 StateSaveLocation=/run/slurm/state
    SlurmdSpoolDir=/run/slurm/spool 'NodeName=node[1-2] CPUs=1'
    'PartitionName=all Nodes=ALL Default=YES State=UP'""".replace("\n", "")


def on_host(number: int, script: str) -> str:
    return f"ip netns exec n{number} bash -ec '. /lab/stage.sh; {script}'"


def start_ranks(guest: Guest, arguments: str = "") -> list[str]:
    """Starts the ranks with torchrun's variables. The pid of rank N is then in /run/rankN."""
    return [guest.start(
        f"echo $BASHPID >/run/rank{n}; export RANK={n} WORLD_SIZE={HOSTS} MASTER_ADDR=10.8.0.10;"
        f"exec nsenter --net=/run/netns/n{n} rdmadoctor mesh --node-name host{n} --device rxe1{n}"
        f" --json {arguments}") for n in range(HOSTS)]


def finish_ranks(guest: Guest, jobs: list[str]) -> tuple[Report, list[Outcome]]:
    outcomes = [guest.finish(job, 600) for job in jobs]
    return read_report(outcomes[0]), outcomes[1:]


def get_slurm() -> Path:
    def unpack(home: Path, scratch: Path) -> None:
        lists = Suite(own_suite(), scratch)
        lists.unpack(lists.closure("slurmctld", "slurmd", "slurm-client"), home)
        for daemon in ("slurmctld", "slurmd", "slurmstepd"):
            if not (home / f"usr/sbin/{daemon}").exists():
                (home / f"usr/sbin/{daemon}").symlink_to(f"{daemon}-wlm")

    return cached(f"slurm-{own_suite()}", unpack)


def start_slurm(pair: list[Guest], root: Path) -> None:
    # Slurm's cgroup/v2 plugin needs D-Bus, which a guest lacks.
    on_both(pair, f"""mount -t overlay -o lowerdir=/usr:{root}/usr slurm /usr
        printf '127.0.0.1 localhost\\n192.0.2.1 node1\\n192.0.2.2 node2\\n' >/etc/hosts
        mkdir -p /etc/slurm /run/slurm/{{state,spool}}
        echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
        printf '%s\\n' {SLURM_CONF} >/etc/slurm/slurm.conf
        [ $NODE != 1 ] || slurmctld; slurmd""")
    pair[0].run('idle() { [ "$(sinfo -h -t idle -o %D)" = 2 ]; }; wait_until idle')
