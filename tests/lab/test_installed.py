"""The program as users get it, and the recipes that come with it."""

import re

import pytest

from debian import run
from doctor import doctor, peer
from guests import boot
from machines import RECIPES, Podman, install_deb, link_in, start_systemd
from programs import DIST, SOURCE, with_dependencies

pytestmark = [pytest.mark.slow, pytest.mark.own_kernel]

SLURM = f"""for it in slurmctld slurmd slurmstepd; do ln -sf $it-wlm /usr/sbin/$it; done
    install {RECIPES}/slurm/rdma-health-check /usr/local/sbin
    printf '127.0.0.1 localhost\\n192.0.2.1 node1\\n' >/etc/hosts
    mkdir -p /etc/slurm /run/slurm/{{state,spool}}
    echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
    printf '%s\\n' ClusterName=lab SlurmctldHost=node1 SlurmUser=root AuthType=auth/none \\
        CredType=cred/none ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none \\
        MailProg=/bin/true StateSaveLocation=/run/slurm/state SlurmdSpoolDir=/run/slurm/spool \\
        'NodeName=node1 CPUs=1' 'PartitionName=all Nodes=ALL Default=YES State=UP' \\
        HealthCheckProgram=/usr/local/sbin/rdma-health-check HealthCheckInterval=8 \\
        >/etc/slurm/slurm.conf
    slurmctld; slurmd"""


def assert_check_works(guest):
    report = doctor(guest)
    assert report.verdict == (0, []) and report.tests(status="ok", verified=True)
    guest.run("hide /dev/infiniband")
    assert doctor(guest).verdict == (1, ["node.missing"])


def offered_devices(guest, prefix):
    return guest.run(f"set +e; . {prefix}/share/bash-completion/completions/rdmadoctor;"
                     "COMP_WORDS=(rdmadoctor --device '') COMP_CWORD=2; _rdmadoctor;"
                     "echo ${COMPREPLY[@]}").split()


def test_from_the_deb(portable_config):
    with boot(portable_config, 1) as [guest]:
        install_deb(guest)
        assert guest.run("command -v rdmadoctor") == "/usr/bin/rdmadoctor\n"
        assert offered_devices(guest, "/usr") == ["rxe0"]
        assert_check_works(guest)
        guest.run("dpkg --purge rdmadoctor; ! ls -d /usr/bin/rdmadoctor")


def test_from_the_rpm(portable_config):
    with boot(portable_config, 1) as [guest]:
        # On Debian, rpm's database knows of no C library.
        guest.run(f"rm /usr/local/bin/rdmadoctor; rpm --install --nodeps {DIST}/*.rpm", 240)
        assert_check_works(guest)


def test_from_a_fresh_clone(guest_config, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", SOURCE.as_uri(), clone)
    run("cmake", "-S", ".", "-B", "build", "-DBUILD_TESTING=OFF", cwd=clone)
    run("cmake", "--build", "build", "--parallel", 2, cwd=clone)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    run("rm", "-rf", clone)
    with boot(guest_config, 1) as [guest]:
        guest.run(f"ln -sf {prefix}/bin/rdmadoctor /usr/local/bin")
        assert offered_devices(guest, prefix) == ["rxe0"]
        assert_check_works(guest)


def test_the_systemd_units(portable_config):
    units = f"{RECIPES}/systemd"
    serving = (SOURCE / "packaging/systemd/rdmadoctor-serve.service").read_text()
    with boot(portable_config, 2) as [client, server]:
        install_deb(server)
        start_systemd(server)
        server.run(f"rdma link delete rxe0; cp {units}/* /etc/systemd/system")
        verified = server.attempt("cd /etc/systemd/system; systemd-analyze verify --man=no "
                                  "rdmadoctor-[cs][he]* rdmadoctor-softroce@eth0.service")
        assert (verified.status, verified.out + verified.err) == (0, "")
        server.run("systemctl enable --now rdmadoctor-softroce@eth0")
        server.run("\n".join(re.findall(r"^#   (.*)", serving, re.MULTILINE)))
        server.run("listening() { ss -Hltn | grep -q :18600; }; wait_until listening")
        assert peer(client).verdict == (1, ["peer.refused"])
        secret = server.run("cat /etc/rdmadoctor/token.env").strip()
        assert peer(client, "--duration 0.1", via=secret).exit == 0
        server.run("systemctl stop rdmadoctor-serve")
        assert server.run("systemctl show -P Result rdmadoctor-serve") == "success\n"


def test_the_containerfile(portable_config):
    podman = Podman()
    with boot(portable_config, 1) as [guest]:
        podman.install(guest)
        guest.run(f"cd {SOURCE}; podman build --format docker --build-arg BASE=myimage "
                  "-f packaging/Containerfile -t checked dist", 240)
        guest.run("podman run -d --name given --device /dev/infiniband --network host checked "
                  "rdmadoctor serve; podman run -d --name bare --network none checked "
                  "rdmadoctor serve", 240)
        assert guest.attempt("podman healthcheck run given").status == 0
        assert guest.attempt("podman healthcheck run bare").out == "unhealthy\n"


def test_the_slurm_health_check(portable_config):
    slurm = with_dependencies("slurmctld", "slurmd", "slurm-client")
    with boot(portable_config, 1) as [guest]:
        def await_state(text):
            guest.run(f"is() {{ [ \"$(sinfo -h -o '%t %E')\" = '{text}' ]; }}; wait_until is")

        install_deb(guest)
        link_in(guest, slurm)
        guest.run(SLURM)
        await_state("idle none")
        guest.run("rdma link delete rxe0")
        await_state("drain rdmadoctor: device.none")
        guest.run("rdmadoctor rxe setup")
        await_state("idle none")
        guest.run("scontrol update NodeName=node1 State=DRAIN Reason=repairs; rdma-health-check")
        assert guest.run("sinfo -h -o '%t %E'") == "drain repairs\n"
