"""The real commands on models of real machines. Nothing here runs on hardware."""

from contextlib import closing
from dataclasses import replace

import pytest

from doctor import doctor, peer, read_report, serve
from guests import SharedGuests
from modelling import become, describe_devices
from models import CX6_DX, CX7, MODELS, NVSWITCH, several, with_rails

pytestmark = [pytest.mark.slow, pytest.mark.own_kernel]

BRIEF = "--duration 0.02"
# The models have hardware's thresholds, which an emulated CPU cannot meet.
EMULATED = "--ignore path.stalls"


@pytest.fixture(scope="module")
def shared_guests(guest_config):
    """The modules that the models load leave interfaces behind, so they have their own guests."""
    with closing(SharedGuests(guest_config)) as shared:
        yield shared


def alarms(report):
    return report.exit, [it for it in report.alarms if it != "path.stalls"]


def measured(report):
    return sorted({it["subject"][:-2] for it in report.tests(kind="bandwidth", verified=True)})


def mesh(pair, via):
    command = (f"{via} rdmadoctor mesh --rank $((NODE - 1)) --ranks 2 --coordinator 192.0.2.1"
               f" {BRIEF} --json")
    jobs = [guest.start(command) for guest in pair]
    return read_report([guest.finish(job, 600) for guest, job in zip(pair, jobs)][0])


@pytest.mark.parametrize("name", MODELS)
def test_a_healthy_model_gives_no_warning(pair, name):
    model = MODELS[name]
    via = become(pair, model)
    usable = sorted(it.name for it in model.devices
                    if it.given and not it.smi and it.network != "private")

    check = doctor(pair[0], via=via)
    assert check.verdict == (0, [])
    assert sorted(it["name"] for it in check.json["devices"] if it["usable"]) == usable
    assert not any(it["software"] for it in check.json["devices"])
    loopback = doctor(pair[0], f"loopback {BRIEF} --op write", via, 300)
    assert loopback.verdict == (0, []) and measured(loopback) == usable

    report = mesh(pair, via)
    assert report.verdict == (0, [])
    assert sorted(it[:-2] for it in report.json["mesh"]["pairs"][0]["from_ports"]) == sorted(
        model.rails)

    serve(pair[1], via=via)
    report = peer(pair[0], f"{BRIEF} {EMULATED}", via, 900)
    assert alarms(report) == (0, []) and measured(report) == sorted(model.rails)
    assert f"on {len(model.rails)} rail" in report.json["verdict"]
    assert ("path.other-network" in report.notes) == (len(usable) > len(model.rails))
    bandwidth = report.tests(kind="bandwidth", retest=False)
    if name == "efa":
        assert "SRD" in str(report.json["notes"]) and "line_rate_share" not in bandwidth[0]
    else:
        assert {it["qps"] for it in bandwidth} == {1, 8}
        assert "more queue pairs" in str(report.json["notes"])
    assert bool(report.tests(connect="rsocket", status="ok")) == (name not in ("efa", "b200"))


def test_the_efa_model_refuses_what_efa_refuses(guest):
    via = become([guest], with_rails(MODELS["efa"].devices[:1]))
    report = doctor(guest, f"loopback {BRIEF} --size 64", via)
    assert report.verdict == (0, []) and report.tests() == report.tests(inlined=False)
    assert doctor(guest, f"loopback {BRIEF} --size 32", via).tests(inlined=True)


def test_a_dead_rail_beside_working_ones_still_fails(pair):
    rails = several(CX7, range(2))
    via = become(pair, with_rails([rails[0], replace(rails[1], network=None)],
                                  replace(CX6_DX, name="mlx5_2", network=None)))
    serve(pair[1], via=via)
    report = peer(pair[0], f"{BRIEF} {EMULATED} --op write", via)
    assert alarms(report) == (1, ["path.blocked"])
    assert report.finding("path.blocked")["subjects"] == ["mlx5_1/1"]
    # The note's fix asks for a diagnosis of the Ethernet port.
    named = read_report(pair[0].attempt(f"{via} {report.fix('path.other-network')} --json"))
    assert named.verdict == (1, ["path.blocked"])


@pytest.mark.parametrize("vpd, usable", [("SMDL=SW_MNG", 1), ("", 3)])
def test_two_nvswitch_functions_are_known_by_their_mark_or_by_their_lids(pair, vpd, usable):
    marked, other = several(replace(NVSWITCH, pcie=(32, 16)), range(2))
    via = become(pair, with_rails(several(CX7, range(1)), replace(marked, vpd=vpd), other))
    assert len(doctor(pair[0], via=via).tests(status="ok")) == usable
    assert doctor(pair[0], "--device mlx5_z0", via).tests(status="ok", subject="mlx5_z0/1")
    serve(pair[1], via=via)
    report = peer(pair[0], f"{BRIEF} {EMULATED} --op write", via)
    assert alarms(report) == (0, []) and measured(report) == ["mlx5_0"]


def test_roce_switched_off(guest):
    device = replace(CX6_DX, name="mlx5_0")
    via = become([guest], with_rails([replace(device, has_roce=False)]))
    report = doctor(guest, via=via)
    assert report.verdict == (1, ["link.no-roce"])
    # The lab's kernel has no mlx5 device. So devlink only shows that it accepts the commands' form.
    for command in report.fix("link.no-roce").splitlines():
        assert "pci/0000:10:00.0" in command and "No such device" in guest.attempt(command).err
    describe_devices(guest, with_rails([device]), 1)
    assert doctor(guest, via=via).verdict == (0, [])


def test_a_slot_that_cannot_carry_the_rate(guest):
    device = replace(CX6_DX, name="mlx5_0")
    via = become([guest], with_rails([replace(device, pcie=(8, 8))]))
    report = doctor(guest, via=via)
    assert report.verdict == (0, ["pcie.too-narrow"]) and "63" in report.evidence("pcie.too-narrow")
    assert doctor(guest, "--expect-rate 100", via).verdict == (1, ["link.slow", "pcie.too-narrow"])
    describe_devices(guest, with_rails([device]), 1)
    assert doctor(guest, "--expect-rate 100", via).verdict == (0, [])
