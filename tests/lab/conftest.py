from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from debian import own_suite
from guests import Hardware, SharedGuests
from kernels import get_kernel
from programs import DIST


def pytest_addoption(parser):
    parser.addoption("--binary", type=Path, default=Path(__file__).parents[2] / "build/rdmadoctor")
    parser.addoption("--kernel", help="by default, that of this machine's own Debian suite")
    parser.addoption("--rewrite-guides", action="store_true",
                     help="put what their commands now print into docs/guide-*.md")


def pytest_runtest_setup(item):
    kernel = get_kernel(item.config.getoption("kernel"))
    for mark in item.iter_markers("own_kernel"):
        if kernel.suite != own_suite():
            pytest.skip(f"runs on the kernel of this machine's own suite: {mark.args[0]}")


@pytest.fixture(scope="session")
def hardware(request):
    return Hardware(get_kernel(request.config.getoption("kernel")),
                    request.config.getoption("binary").resolve())


@pytest.fixture(scope="session")
def shipped(hardware):
    """For guests that get the portable binary, and keep what a test installs in them."""
    assert (DIST / "rdmadoctor").exists(), "run ./dev package first"
    return replace(hardware, binary=DIST / "rdmadoctor", memory_mib=2048)


@pytest.fixture(scope="session")
def shared_guests(hardware):
    with closing(SharedGuests(hardware)) as shared:
        yield shared


@pytest.fixture
def guest(shared_guests):
    with shared_guests.use(1) as guests:
        yield guests[0]


@pytest.fixture
def pair(shared_guests):
    with shared_guests.use(2) as guests:
        yield guests
